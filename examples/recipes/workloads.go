package recipes

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

func earlyPolicy(release string) conditions.Policy {
	return conditions.Policy{Release: release, Sources: []string{"web"}, AvailableEarly: true}
}

func reportAgent(release, image string, daemonSet *appsv1.DaemonSet, applyErr error) conditions.Report {
	agent := versioning.Operand{Name: "agent", Version: release, Image: image, Role: conditions.Supporting}
	if applyErr != nil {
		return agent.Failed(applyErr)
	}
	return agent.DaemonSet(daemonSet)
}

func reportResolver(release, image string, daemonSet *appsv1.DaemonSet, pods []corev1.Pod) conditions.Report {
	tenth := intstr.FromString("10%")
	resolver := versioning.Operand{
		Name: "resolver", Version: release, Image: image,
		Tolerance: &tenth, ShortageDelay: 5 * time.Minute, NeedsPods: true,
	}
	return resolver.DaemonSet(daemonSet, pods...)
}

func proxiedOperand(release, image, proxyImage string) versioning.Operand {
	return versioning.Operand{Name: "web", Version: release, Image: image, Images: map[string]string{"proxy": proxyImage}}
}

func pluginOperand(release string) versioning.Operand {
	marker := map[string]string{"release.openshift.io/version": release}
	return versioning.Operand{Name: "plugin", AnyImage: true, Unversioned: true, Annotations: marker}
}

func reportPruner(image string, cronJob *batchv1.CronJob, jobs []batchv1.Job) conditions.Report {
	return versioning.Operand{Name: "pruner", Image: image, Unversioned: true}.CronJob(cronJob, jobs...)
}

func reportGateways(image string, deployments []appsv1.Deployment) conditions.Report {
	report := conditions.Report{Source: "gateways"}
	for _, d := range deployments {
		gateway := versioning.Operand{Name: d.Name, Image: image, Unversioned: true}
		if d.Spec.Replicas != nil && *d.Spec.Replicas == 1 {
			gateway.Delays.Unavailable = 10 * time.Minute
		}
		report.Parts = append(report.Parts, gateway.Deployment(&d))
	}
	return report
}

func reportNetwork(image string, nodes *appsv1.DaemonSet, controller *appsv1.Deployment) (report conditions.Report, controllersTurn bool) {
	first := versioning.Operand{Name: "nodes", Image: image, Unversioned: true}.DaemonSet(nodes)
	second := versioning.Operand{Name: "controller", Image: image, Unversioned: true}.Deployment(controller)
	waits := first.HoldsVersion() && slices.ContainsFunc(second.Findings, func(f conditions.Finding) bool {
		return f.Reason == "NotApplied" || f.Reason == "WorkloadAbsent"
	})
	report = conditions.Report{Source: "network", Parts: []conditions.Report{first}}
	if !waits {
		report.Parts = append(report.Parts, second)
	}
	return report, !waits
}
