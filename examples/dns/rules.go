// Package dns shows the status rules of an operator like OpenShift's DNS operator.
//
// It runs two DaemonSets. DNS is available with a cluster IP and one DNS pod, and Degraded with no
// node to run on or with more than a tenth of its pods missing. node-resolver holds the version,
// but never makes DNS unavailable. The same facts go to the ClusterOperator and to the DNS resource.
//
// example_test.go plays a cluster, and shows what becomes of the status.
package dns

import (
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/versioning"
)

// release is what this build of the operator installs.
type release struct{ version, coreDNS, proxy, cli string }

// cluster is what a reconcile has read.
type cluster struct {
	clusterIP           string
	dns, resolver       *appsv1.DaemonSet // as applying them returned them
	dnsErr, resolverErr error             // or why that failed
	pods                []corev1.Pod      // all of the namespace's
}

func (r release) policy() conditions.Policy {
	return conditions.Policy{Release: r.version, Sources: []string{"service", "coredns", "node-resolver"}, AvailableEarly: true}
}

// reports go to the ClusterOperator, and through resourceStatus to the DNS resource.
func (r release) reports(c cluster) []conditions.Report {
	service := conditions.Report{Source: "service"}
	if c.clusterIP == "" {
		service.Findings = []conditions.Finding{{
			Effect: conditions.Unavailable, Reason: "NoClusterIP", Message: "it has no cluster IP", NormalInRollout: true,
		}}
	}
	tenth := intstr.FromString("10%")
	dns := versioning.Operand{
		Name: "coredns", Version: r.version,
		Images:    map[string]string{"dns": r.coreDNS, "kube-rbac-proxy": r.proxy},
		NeedsPods: true, Tolerance: &tenth, ShortageDelay: 5 * time.Minute,
	}
	resolver := versioning.Operand{
		Name: "node-resolver", Version: r.version, Image: r.cli, Role: conditions.Supporting,
	}
	return []conditions.Report{
		service,
		dns.Applied(c.dns, c.dnsErr).DaemonSet(c.dns, c.pods...),
		resolver.Applied(c.resolver, c.resolverErr).DaemonSet(c.resolver, c.pods...),
	}
}

// resourceStatus returns the next conditions of the DNS resource.
func (r release) resourceStatus(dns *operatorv1.DNS, now time.Time, c cluster) (operatorstatus.Result, error) {
	return operatorstatus.Evaluate(r.policy(), dns.Status.Conditions, now, r.reports(c)...)
}
