package dns

import (
	"errors"
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

var (
	first  = release{version: "4.20.0", coreDNS: "coredns:4.20", proxy: "proxy:4.20", cli: "cli:4.20"}
	second = release{version: "4.21.0", coreDNS: "coredns:4.21", proxy: "proxy:4.21", cli: "cli:4.21"}
)

// change is something that has happened to a healthy cluster.
type change func(*cluster)

// running returns a cluster of 100 nodes on which that release is installed.
func running(r release, changes ...change) cluster {
	c := cluster{clusterIP: "172.30.0.10", dns: daemonSet("dns-default", r.coreDNS), resolver: daemonSet("node-resolver", r.cli)}
	c.dns.Spec.Template.Spec.Containers = []corev1.Container{{Name: "dns", Image: r.coreDNS}, {Name: "kube-rbac-proxy", Image: r.proxy}}
	surge, none := intstr.FromString("10%"), intstr.FromInt32(0)
	c.dns.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: &surge, MaxUnavailable: &none}
	for _, change := range changes {
		change(&c)
	}
	return c
}

// daemonSet returns one that has rolled out to every node.
func daemonSet(name, image string) *appsv1.DaemonSet {
	d := conditionstest.Workload[appsv1.DaemonSet](name, image)
	d.Status = appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: 100, CurrentNumberScheduled: 100, UpdatedNumberScheduled: 100, NumberAvailable: 100}
	return d
}

func dnsPods(available int32) change {
	return func(c *cluster) { c.dns.Status.NumberAvailable = available }
}

func oldDNSPods(n int32) change {
	return func(c *cluster) { c.dns.Status.UpdatedNumberScheduled -= n }
}

func resolverPods(available int32) change {
	return func(c *cluster) { c.resolver.Status.NumberAvailable = available }
}

func noNode(c *cluster) { c.dns.Status = appsv1.DaemonSetStatus{ObservedGeneration: c.dns.Generation} }

func Example() {
	steps := []struct {
		name    string
		release release
		cluster cluster
	}{
		{"The first DNS pod answers", first, running(first, dnsPods(1), resolverPods(1))},
		{"The install is over", first, running(first)},
		{"An upgrade has 60 pods to go", second, running(second, oldDNSPods(60))},
		{"It is over, though five pods are missing", second, running(second, dnsPods(95))},
		{"node-resolver loses every pod", second, running(second, resolverPods(0))},
		{"The node selector matches nothing", second, running(second, noNode)},
	}
	var (
		status   configv1.ClusterOperatorStatus
		resource operatorv1.DNS
	)
	now := time.Now()
	for _, step := range steps {
		// Each step lasts five minutes. A real operator hands its reports to a reporter instead.
		for range 5 {
			operator, operatorErr := step.release.policy().Evaluate(status, now, step.release.reports(step.cluster)...)
			own, ownErr := step.release.resourceStatus(&resource, now, step.cluster)
			if err := errors.Join(operatorErr, ownErr); err != nil {
				log.Fatal(err)
			}
			status, resource.Status.Conditions, now = operator.Status, own.Conditions, now.Add(time.Minute)
		}
		show(step.name, status)
		fmt.Print("  dns/default:")
		for _, c := range resource.Status.Conditions[:3] {
			fmt.Printf(" %s=%s", c.Type, c.Status)
		}
		fmt.Println()
	}
	// Output:
	// The first DNS pod answers
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:}
	//   Progressing: Installing 4.20.0: daemonset/dns-default, daemonset/node-resolver: 100 of 100 pods updated, 1 available
	//   dns/default: Available=True Progressing=True Degraded=False
	// The install is over
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	//   dns/default: Available=True Progressing=False Degraded=False
	// An upgrade has 60 pods to go
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.20.0}
	//   Progressing: Updating to 4.21.0: daemonset/dns-default: 40 of 100 pods updated, 100 available
	//   dns/default: Available=True Progressing=True Degraded=False
	// It is over, though five pods are missing
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	//   dns/default: Available=True Progressing=False Degraded=False
	// node-resolver loses every pod
	//   {Available:true Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: daemonset/node-resolver: no pod is available
	//   dns/default: Available=True Progressing=False Degraded=True
	// The node selector matches nothing
	//   {Available:false Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: daemonset/dns-default: it has no node to run on; check its node selector and tolerations
	//   dns/default: Available=False Progressing=False Degraded=True
}

// show prints the gist of the status, and why it is Degraded or Progressing.
func show(step string, status configv1.ClusterOperatorStatus) {
	fmt.Printf("%s\n  %+v\n", step, conditionstest.StateOf(status))
	for _, c := range status.Conditions[1:3] {
		if c.Status == configv1.ConditionTrue {
			fmt.Printf("  %s: %s\n", c.Type, c.Message)
		}
	}
}
