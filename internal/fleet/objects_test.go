package fleet

import (
	"strconv"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fx "github.com/steadystate/steadystate/internal/fixture"
)

const versionAnnotation = "example.com/version"

// objects is a cluster as its API shows it.
type objects struct {
	web         *appsv1.Deployment
	webPods     []corev1.Pod
	agent       *appsv1.DaemonSet
	agentPods   []corev1.Pod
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
	o = c.withHabit(o, t)
	if c.fault == agentHangs {
		o = withSlowAgents(o, t)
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

func (c *cluster) withHabit(o objects, t truth) objects {
	web, agent := &o.web.Status, &o.agent.Status
	switch c.habit {
	case deadNode:
		agent.DesiredNumberScheduled, agent.CurrentNumberScheduled = t.nodes+1, t.nodes+1
		dead := fx.Pod("agent", "agent:"+oldRelease, "")
		dead.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "main", Ready: true}}}
		o.agentPods = []corev1.Pod{dead}
	case joiningNode:
		agent.DesiredNumberScheduled, agent.CurrentNumberScheduled, agent.UpdatedNumberScheduled = t.nodes+1, t.nodes+1, agent.UpdatedNumberScheduled+1
	case autoscaling:
		*o.web.Spec.Replicas += t.webAdded
		web.Replicas, web.UpdatedReplicas, web.AvailableReplicas = web.Replicas+t.webAdded, web.UpdatedReplicas+t.webAdded, web.AvailableReplicas+t.webAdded
		if t.webAdding {
			web.AvailableReplicas--
		}
		if t.webAdded > 0 {
			o.webPods = []corev1.Pod{crashedLastWeek(fx.Pod("web", c.webImage(newRelease), ""), c.now)}
		}
	case rollouts:
		o.web.Generation, web.ObservedGeneration = o.web.Generation+int64(t.webChanges), web.ObservedGeneration+int64(t.webChanges)
		o.web.Spec.Template.Annotations = map[string]string{"config": strconv.Itoa(int(t.webChanges))}
		if t.webUnseen {
			web.ObservedGeneration--
		}
	case noHabit:
	}
	return o
}

func crashedLastWeek(pod corev1.Pod, now time.Time) corev1.Pod {
	then := metav1.NewTime(now.Truncate(24*time.Hour).AddDate(0, 0, -7))
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "main", Ready: true, RestartCount: 3, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: then}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled", StartedAt: then, FinishedAt: then}},
	}}
	return pod
}

// withSlowAgents shows the DaemonSet's pod that is on its way out or in.
func withSlowAgents(o objects, t truth) objects {
	week := int64(7 * 24 * 3600)
	o.agent.Spec.Template.Spec.TerminationGracePeriodSeconds = &week
	switch {
	case t.agentStopping:
		o.agentPods = []corev1.Pod{fx.Pod("agent", "agent:"+oldRelease, "")}
		o.agentPods[0].DeletionTimestamp, o.agentPods[0].DeletionGracePeriodSeconds = &metav1.Time{}, &week
	case t.agentsDown > 0:
		o.agentPods = []corev1.Pod{fx.Pod("agent", "agent:"+newRelease, "ContainerCreating")}
	}
	return o
}
