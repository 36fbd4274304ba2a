package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	networkv1 "github.com/openshift/api/networkoperator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

const (
	nodeAgent    = "node-agent"
	controlPlane = "control-plane"
)

// The workloads, by kind. Each is a source. Those that the network works without are Informational.
var (
	daemonSets = map[string]conditions.Role{
		nodeAgent:         conditions.Essential,
		"multus":          conditions.Essential,
		"node-identity":   conditions.Essential,
		"cni-plugins":     conditions.Supporting,
		"ipsec":           conditions.Supporting,
		"check-target":    conditions.Informational,
		"dhcp":            conditions.Informational,
		"ip-reconciler":   conditions.Informational,
		"iptables-alerts": conditions.Informational,
		"metrics":         conditions.Informational,
	}
	deployments = map[string]conditions.Role{
		controlPlane:     conditions.Essential,
		"cloud-config":   conditions.Supporting,
		"admission":      conditions.Informational,
		"check-source":   conditions.Informational,
		"console-plugin": conditions.Informational,
	}
)

// release is what this build of the operator installs.
type release struct{ version, image string }

// cluster is what the controllers have read and done.
type cluster struct {
	daemonSets  map[string]*appsv1.DaemonSet // as their last apply returned them, or else as they are
	deployments map[string]*appsv1.Deployment
	applyErrs   map[string]error // by workload

	pendingMTU    int                      // an MTU that is asked for and that the nodes do not have yet
	dashboardErr  error                    // why the dashboard could not be published
	egressRouters []networkv1.EgressRouter // most clusters have none
}

func (r release) policy() conditions.Policy {
	sources := []string{"mtu", "dashboard", "egress-routers"}
	sources = slices.AppendSeq(sources, maps.Keys(daemonSets))
	sources = slices.AppendSeq(sources, maps.Keys(deployments))
	return conditions.Policy{Release: r.version, Sources: sources, MayStaySilent: []string{"egress-routers"}}
}

func (r release) reports(c cluster) []conditions.Report {
	reports := []conditions.Report{reportMTU(c.pendingMTU), reportDashboard(c.dashboardErr)}
	if len(c.egressRouters) > 0 { // their controller never reconciles otherwise
		reports = append(reports, reportEgressRouters(c.egressRouters))
	}
	for name := range daemonSets {
		reports = append(reports, r.daemonSet(c, name))
	}
	for name := range deployments {
		reports = append(reports, r.deployment(c, name))
	}
	return reports
}

// waitsFor says what must finish before a Deployment is applied, or "" if its turn has come. New nodes
// work with an old control plane, but none work without one: if it does not exist, it does not wait.
func (r release) waitsFor(c cluster, name string) string {
	if name == controlPlane && c.deployments[name] != nil && r.daemonSet(c, nodeAgent).HoldsVersion() {
		return "the node agents"
	}
	return ""
}

func (r release) daemonSet(c cluster, name string) conditions.Report {
	operand := versioning.Operand{Name: name, Image: r.image, Unversioned: true, Role: daemonSets[name]}
	return operand.Applied(c.daemonSets[name], c.applyErrs[name]).DaemonSet(c.daemonSets[name])
}

func (r release) deployment(c cluster, name string) conditions.Report {
	operand := versioning.Operand{Name: name, Image: r.image, Unversioned: true, Role: deployments[name], WaitsFor: r.waitsFor(c, name)}
	if operand.WaitsFor == "" {
		operand = operand.Applied(c.deployments[name], c.applyErrs[name])
	}
	report := operand.Deployment(c.deployments[name])
	if belowMinimum(c.deployments[name]) { // any other shortage gets 30 minutes
		report.Findings = append(report.Findings, conditions.Finding{
			Effect: conditions.Degraded, Subject: "deployment/" + name, Reason: "BelowMinimum",
			Message: "it has fewer pods than its strategy allows", Delay: 5 * time.Minute, NormalInRollout: true,
		})
	}
	return report
}

func belowMinimum(d *appsv1.Deployment) bool {
	return d != nil && slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse
	})
}

// reportMTU is Progressing, and does not stall, while a new MTU waits for the admin.
func reportMTU(pending int) conditions.Report {
	report := conditions.Report{Source: "mtu"}
	if pending != 0 {
		message := "changing the MTU reboots every node, so it waits for you. Check that the machines' own network carries the new size, then run: " +
			migrateCommand(pending)
		report.Findings = []conditions.Finding{
			{Effect: conditions.Progressing, Reason: "MTUChangePending", Message: message},
			{Effect: conditions.Paused, Reason: "MTUChangePending", Message: message},
		}
	}
	return report
}

func migrateCommand(mtu int) string {
	return fmt.Sprintf(`oc patch network.operator.openshift.io cluster --type=merge --patch '{"spec":{"migration":{"mtu":{"network":{"to":%d}}}}}'`, mtu)
}

// reportDashboard keeps the spelling of a reason that CI excuses by name.
func reportDashboard(err error) conditions.Report {
	report := conditions.Report{Source: "dashboard"}
	if err != nil {
		report.Findings = []conditions.Finding{{Effect: conditions.Degraded, Reason: "Dashboard_SyncError", ExactReason: true, Message: err.Error()}}
	}
	return report
}

func reportEgressRouters(routers []networkv1.EgressRouter) conditions.Report {
	report := conditions.Report{Source: "egress-routers"}
	for _, router := range routers {
		if len(router.Spec.Addresses) == 0 {
			report.Findings = append(report.Findings, conditions.Finding{
				Effect: conditions.Degraded, Subject: "egressrouter/" + router.Name, Reason: "NoAddress", Message: "give it an address in spec.addresses",
			})
		}
	}
	return report
}
