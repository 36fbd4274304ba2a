package dns

import (
	"os"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

type state = conditionstest.State

func TestTheRulesAreShort(t *testing.T) {
	rules, err := os.ReadFile("rules.go")
	require.NoError(t, err)
	assert.LessOrEqual(t, strings.Count(string(rules), "\n"), 70, "with imports, comments and blank lines")
}

func noClusterIP(c *cluster) { c.clusterIP = "" }

// lastOldPod gives the cluster one DNS pod of the first release.
func lastOldPod(ready corev1.ConditionStatus) change {
	return func(c *cluster) {
		template := running(first).dns.Spec.Template
		pod := corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name, pod.Status.Conditions = "dns-default-0", []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		c.pods = append(c.pods, pod)
		oldDNSPods(1)(c)
	}
}

// gist reads the DNS resource as if it were a ClusterOperator at that version.
func gist(dns *operatorv1.DNS, version string) state {
	var status configv1.ClusterOperatorStatus
	for _, c := range dns.Status.Conditions {
		status.Conditions = append(status.Conditions, configv1.ClusterOperatorStatusCondition{
			Type: configv1.ClusterStatusConditionType(c.Type), Status: configv1.ConditionStatus(c.Status),
		})
	}
	s := conditionstest.StateOf(status)
	s.Version = version
	return s
}

func TestScenarios(t *testing.T) {
	type step struct {
		release release
		cluster cluster
		lasts   time.Duration
		want    state
	}
	var (
		installing  = state{Progressing: true}
		healthy     = state{Available: true, Version: first.version}
		progressing = state{Available: true, Progressing: true, Version: first.version}
		degraded    = state{Available: true, Degraded: true, Version: first.version}
		outage      = state{Degraded: true, Version: first.version}
		upgraded    = state{Available: true, Version: second.version}
		installed   = step{first, running(first), time.Hour, healthy}

		newProxy = release{second.version, first.coreDNS, second.proxy, first.cli}
		newCLI   = release{second.version, first.coreDNS, first.proxy, second.cli}
		newFlags = release{second.version, first.coreDNS, first.proxy, first.cli}
	)
	tests := []struct {
		name  string
		steps []step
	}{
		{"an install is Available with a cluster IP and one pod", []step{
			{first, cluster{}, 3 * time.Minute, installing},
			{first, running(first, dnsPods(0), resolverPods(0)), 3 * time.Minute, installing},
			{first, running(first, dnsPods(1), resolverPods(0), noClusterIP), 3 * time.Minute, installing},
			{first, running(first, dnsPods(1), resolverPods(0)), 9 * time.Minute, state{Available: true, Progressing: true}},
			installed,
		}},
		{"losing the cluster IP is an outage", []step{installed, {first, running(first, noClusterIP), 2 * time.Minute, outage}}},
		{"so is losing every pod, once it lasts", []step{installed,
			{first, running(first, dnsPods(0)), 59 * time.Second, healthy},
			{first, running(first, dnsPods(0)), 61 * time.Second, outage},
		}},
		{"so is having no node to run on", []step{installed, {first, running(first, noNode), 2 * time.Minute, outage}}},
		{"and a deleted DaemonSet", []step{installed, {first, running(first, func(c *cluster) { c.dns = nil }), 2 * time.Minute, outage}}},
		{"a tenth of the pods may be missing", []step{installed, {first, running(first, dnsPods(90), resolverPods(90)), 24 * time.Hour, healthy}}},
		{"one more is Degraded after five minutes", []step{installed,
			{first, running(first, dnsPods(89)), 4 * time.Minute, healthy},
			{first, running(first, dnsPods(89)), time.Minute, degraded},
			{first, running(first), time.Minute, healthy},
		}},
		{"one pod is enough to be Available", []step{installed, {first, running(first, dnsPods(1)), time.Hour, degraded}}},
		{"new nodes are not Progressing", []step{installed,
			{first, running(first, func(c *cluster) { c.dns.Status.DesiredNumberScheduled += 5 }), 10 * time.Minute, healthy},
		}},
		{"node-resolver never makes DNS unavailable", []step{installed, {first, running(first, resolverPods(0)), time.Hour, degraded}}},
		{"but it holds the version", []step{installed,
			{newCLI, running(first), time.Minute, progressing},
			{newCLI, running(newCLI, resolverPods(80)), time.Minute, progressing},
			{newCLI, running(newCLI), 0, upgraded},
		}},
		{"so does the second image alone", []step{installed,
			{newProxy, running(first), time.Minute, progressing},
			{newProxy, running(newProxy), 0, upgraded},
		}},
		{"and a change of configuration alone", []step{installed,
			{newFlags, running(first, oldDNSPods(100)), time.Minute, progressing},
			{newFlags, running(first, func(c *cluster) { c.dns.Generation = 2 }), time.Minute, progressing},
			{newFlags, running(first), 0, upgraded},
		}},
		{"a slow rollout stays Available, and stalls only when it stops", []step{installed,
			{second, running(second, oldDNSPods(90)), 15 * time.Minute, progressing},
			{second, running(second, oldDNSPods(50)), 15 * time.Minute, progressing},
			{second, running(second, oldDNSPods(10)), 19 * time.Minute, progressing},
			{second, running(second, oldDNSPods(10)), time.Minute, state{Available: true, Progressing: true, Degraded: true, Version: first.version}},
		}},
		{"a rollout does not excuse an outage", []step{installed,
			{second, running(second, oldDNSPods(50), dnsPods(0)), 2 * time.Minute, state{Progressing: true, Degraded: true, Version: first.version}},
		}},
		{"the last old pod holds the version only while it is ready", []step{installed,
			{second, running(second, lastOldPod(corev1.ConditionTrue)), time.Minute, progressing},
			{second, running(second, lastOldPod(corev1.ConditionFalse), dnsPods(99)), 0, upgraded},
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := conditionstest.NewStory(t, first.policy())
			var resource operatorv1.DNS
			for i, step := range tt.steps {
				storeResource := func() {
					result, err := step.release.resourceStatus(&resource, story.Now(), step.cluster)
					require.NoError(t, err)
					resource.Status.Conditions = result.Conditions
				}
				story.Upgrade(step.release.version) // a restart before every step loses nothing
				story.Report(step.release.reports(step.cluster)...)
				storeResource()
				story.Advance(step.lasts)
				storeResource()

				story.Expect(step.want)
				assert.Equal(t, step.want, gist(&resource, step.want.Version), "the DNS resource in step %d", i)
			}
		})
	}
}
