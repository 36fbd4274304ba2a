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

// The workloads that these functions take are as a successful apply returned them, unless they say otherwise.

func earlyPolicy(release string) conditions.Policy {
	return conditions.Policy{Release: release, Sources: []string{"web"}, AvailableEarly: true}
}

func reportAgent(release, image string, daemonSet *appsv1.DaemonSet, applyErr error) conditions.Report {
	agent := versioning.Operand{Name: "agent", Version: release, Image: image, Role: conditions.Supporting}
	return agent.Applied(daemonSet, applyErr).DaemonSet(daemonSet)
}

func reportResolver(release, image string, daemonSet *appsv1.DaemonSet, pods []corev1.Pod) conditions.Report {
	tenth := intstr.FromString("10%")
	resolver := versioning.Operand{
		Name: "resolver", Version: release, Image: image,
		Tolerance: &tenth, ShortageDelay: 5 * time.Minute, NeedsPods: true,
	}
	return resolver.Applied(daemonSet, nil).DaemonSet(daemonSet, pods...)
}

func reportPruner(image string, cronJob *batchv1.CronJob, jobs []batchv1.Job) conditions.Report {
	return versioning.Operand{Name: "pruner", Image: image, Unversioned: true}.Applied(cronJob, nil).CronJob(cronJob, jobs...)
}

func reportGateways(image string, deployments []appsv1.Deployment) conditions.Report {
	report := conditions.Report{Source: "gateways"}
	for _, d := range deployments {
		gateway := versioning.Operand{Name: d.Name, Image: image, Unversioned: true}
		report.Parts = append(report.Parts, gateway.Applied(&d, nil).Deployment(&d))
	}
	return report
}

// reportInOrder also says whether to apply the controller now.
func reportInOrder(image string, nodes *appsv1.DaemonSet, deployment *appsv1.Deployment) (reports []conditions.Report, controllersTurn bool) {
	first := versioning.Operand{Name: "nodes", Image: image, Unversioned: true}.Applied(nodes, nil).DaemonSet(nodes)
	controller := versioning.Operand{Name: "controller", Image: image, Unversioned: true}
	if first.HoldsVersion() && deployment != nil { // one that is gone is an outage, and must not wait
		controller.WaitsFor = "the nodes"
	} else {
		controller = controller.Applied(deployment, nil)
	}
	return []conditions.Report{first, controller.Deployment(deployment)}, controller.WaitsFor == ""
}

// reportRouter gives a missing pod an hour, but only a minute once the Deployment is below its own minimum.
func reportRouter(image string, d *appsv1.Deployment) conditions.Report {
	report := versioning.Operand{Name: "router", Image: image, Unversioned: true, ShortageDelay: time.Hour}.Applied(d, nil).Deployment(d)
	if d == nil {
		return report
	}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse {
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: conditions.Degraded, Reason: "BelowMinimum", Message: c.Message, Delay: time.Minute, NormalInRollout: true,
			})
		}
	}
	return report
}

// withOldReasons spells a workload's outage as the code before it did, since OpenShift's CI excuses it by that name.
func withOldReasons(report conditions.Report) conditions.Report {
	report.Findings = slices.Clone(report.Findings)
	for i, finding := range report.Findings {
		if finding.Reason == versioning.ReasonNoPodsAvailable {
			report.Findings[i].Reason, report.Findings[i].ExactReason = "APIServerDeployment_NoPod", true
		}
	}
	return report
}
