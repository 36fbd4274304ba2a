package fleet

import (
	imagev1 "github.com/openshift/api/image/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	fx "github.com/steadystate/steadystate/internal/fixture"
)

const versionAnnotation = "example.com/version"

// objects is a cluster as its API shows it.
type objects struct {
	web         *appsv1.Deployment
	webPods     []corev1.Pod
	agent       *appsv1.DaemonSet
	catalogPods []corev1.Pod
	streams     []imagev1.ImageStream
}

func (c *cluster) webImage(release string) string {
	if c.configOnly {
		return "web:" + oldRelease
	}
	return "web:" + release
}

func (c *cluster) objects(t truth) objects {
	release := oldRelease
	if t.applied {
		release = newRelease
	}
	o := objects{web: fx.Deployment("web", c.webImage(release), webReplicas), agent: fx.DaemonSet("agent", "agent:"+release, t.nodes)}
	o.web.Annotations = map[string]string{versionAnnotation: release}
	if t.applied {
		o.web.Generation, o.agent.Generation = 2, 2
	}
	if web, agent := &o.web.Status, &o.agent.Status; t.observed {
		web.ObservedGeneration, web.Replicas, web.UpdatedReplicas, web.AvailableReplicas = 2, t.webOld+t.webNew, t.webNew, t.webOld+t.webNew-t.webDown
		agent.ObservedGeneration, agent.UpdatedNumberScheduled, agent.NumberAvailable = 2, t.agentsNew, t.nodes-t.agentsDown
	}
	if t.webCrashed {
		o.web.Status.AvailableReplicas = 0
	}
	if t.webRolling {
		o.web.Status.Conditions[0].Reason = "ReplicaSetUpdated"
	}
	if t.webStuck {
		o.webPods = []corev1.Pod{fx.Pod("web", c.webImage(release), "ImagePullBackOff")}
	}

	if t.catalogOld {
		o.catalogPods = append(o.catalogPods, fx.Pod("catalog", "catalog:"+oldRelease, ""))
	}
	if t.catalogReady {
		o.catalogPods = append(o.catalogPods, fx.Pod("catalog", "catalog:"+newRelease, ""))
	} else if t.catalogNew {
		o.catalogPods = append(o.catalogPods, fx.Pod("catalog", "catalog:"+newRelease, "ContainerCreating"))
	}

	generation := int64(1)
	if t.stream == imported {
		generation = 2
	}
	stream := fx.Stream("sample", fx.Annotated(versionAnnotation, release), fx.Wants("latest", 2), fx.Has("latest", generation))
	if t.stream == importFailed {
		fx.NotFound("latest")(&stream)
		stream.Status.Tags[0].Conditions[0].LastTransitionTime.Time = t.failedAt
	}
	o.streams = []imagev1.ImageStream{stream}
	return o
}
