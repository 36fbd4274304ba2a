package operatorstatus_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

var web = versioning.Operand{Name: "web", Image: "web:2", Unversioned: true, Generation: 1}

// rolling returns the new release's Deployment of ten pods, with that many still old.
func rolling(old int32) *appsv1.Deployment {
	d := fixture.Deployment("web", "web:2", 10)
	if old > 0 {
		d.Status.UpdatedReplicas, d.Status.Conditions[0].Reason = 10-old, "ReplicaSetUpdated"
	}
	return d
}

func (o *operator) sees(workloads ...conditions.Report) {
	o.source.Workloads = workloads
	o.set()
}

// upgradeByStarter starts release 2 of an operator that sets its own entry at once.
func upgradeByStarter(t *testing.T) *operator {
	o := installed(t)
	o.source.Workloads = []conditions.Report{web.Deployment(fixture.Deployment("web", "web:1", 10))}
	o.upgrade(nil)
	o.runs("operator", "2")
	return o
}

func TestWhatHoldsARelease(t *testing.T) {
	type source = operatorstatus.Source
	only := func(workload conditions.Report) []conditions.Report { return []conditions.Report{workload} }
	old, midway, done := only(web.Deployment(fixture.Deployment("web", "web:1", 10))), only(web.Deployment(rolling(3))), only(web.Deployment(rolling(0)))
	missing := only(web.Deployment(nil))
	optional := web
	optional.Role = conditions.Optional
	wanted, leaves := versions{"web": "2"}, []string{"web"}
	started, seeded := versions{"operator": "2"}, versions{"operator": "2", "web": "1"}

	for name, tc := range map[string]struct {
		source   source
		state    operatorv1.ManagementState
		versions versions
		holds    bool
	}{
		"the old release's workload does":              {source{Workloads: old}, "", started, true},
		"so does one that is rolling out":              {source{Workloads: midway}, "", started, true},
		"so does one that is missing":                  {source{Workloads: missing}, "", started, true},
		"so does one that could not be read":           {source{Workloads: only(web.Failed(errors.New("no access")))}, "", started, true},
		"one that has rolled out does not":             {source{Workloads: done}, "", started, false},
		"nor does an optional one":                     {source{Workloads: only(optional.Deployment(nil))}, "", started, false},
		"the operator entry is awaited beside it":      {source{Workloads: done}, "", versions{}, true},
		"a workload that may be absent does not if so": {source{Workloads: missing, MayBeAbsent: leaves}, "", started, false},
		"nor does its old entry":                       {source{Workloads: missing, Operands: wanted, MayBeAbsent: leaves}, "", seeded, false},
		"it does while it is there":                    {source{Workloads: old, MayBeAbsent: leaves}, "", started, true},
		"and so does its entry that is not set yet":    {source{Workloads: done, Operands: wanted, MayBeAbsent: leaves}, "", started, true},
		"an entry that may be absent does not if so":   {source{Operands: wanted, MayBeAbsent: leaves}, "", started, false},
		"it does while it is old":                      {source{Operands: wanted, MayBeAbsent: leaves}, "", seeded, true},
		"no operand does while Removed":                {source{Workloads: missing, Operands: wanted}, operatorv1.Removed, seeded, false},
		"the operator entry still does":                {source{Operands: versions{"operator": "2"}}, operatorv1.Removed, versions{}, true},
	} {
		t.Run(name, func(t *testing.T) {
			status := &operatorv1.OperatorStatus{Conditions: []operatorv1.OperatorCondition{{Type: "Available", Status: "True"}}}
			report := tc.source.Report(&operatorv1.OperatorSpec{ManagementState: tc.state}, status, tc.versions)
			result, err := tc.source.Policy("2").Evaluate(installed(t).Status(), start, report)
			require.NoError(t, err)
			assert.Equal(t, tc.holds, conditions.Version(result.Status) == "1")
		})
	}
}

func TestWorkloads(t *testing.T) {
	t.Run("the message names the one that holds the release", func(t *testing.T) {
		o := upgradeByStarter(t)
		o.sees(web.Deployment(rolling(3)))
		assert.Equal(t, operatorstatus.ReasonAwaitingVersion, o.Condition("Progressing").Reason)
		assert.Contains(t, o.Condition("Progressing").Message, "web: 7 of 10 pods updated")
	})
	t.Run("their faults and rollouts turn nothing", func(t *testing.T) {
		o := installed(t)
		for _, d := range []*appsv1.Deployment{nil, rolling(3)} {
			o.sees(web.Deployment(d, fixture.Pod("web", "web:2", "CrashLoopBackOff")))
			o.Advance(24 * time.Hour)
			o.Expect(healthy)
		}
	})
	t.Run("a version is published, unless the map has that name", func(t *testing.T) {
		o := upgradeByStarter(t)
		o.versions["web"] = "2_mapped"
		o.sees(conditions.Report{Source: "web", Versions: []configv1.OperandVersion{{Name: "web", Version: "7"}, {Name: "proxy", Version: "8"}}})
		assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "2"}, {Name: "proxy", Version: "8"}, {Name: "web", Version: "2_mapped"}}, o.Status().Versions)
	})
	t.Run("old pods get their grace period", func(t *testing.T) {
		o := upgradeByStarter(t)
		o.sees(conditions.Report{Source: "web", Findings: []conditions.Finding{{Effect: conditions.Unfinished, Grace: time.Hour}}})
		o.turnsAfter(105*time.Minute, upgrading, state{Available: true, Progressing: true, Degraded: true, Version: "1"})
	})
	for _, progressing := range []string{"WebProgressing=True", "WebProgressing=False"} {
		t.Run("a rollout stalls only once it stops advancing, with "+progressing, func(t *testing.T) {
			o := upgradeByStarter(t)
			o.set(progressing)
			o.sees(web.Deployment(rolling(10)))
			for old := int32(9); old > 0; old-- {
				o.Advance(40 * time.Minute)
				o.Expect(upgrading)
				o.sees(web.Deployment(rolling(old)))
			}
			o.turnsAfter(45*time.Minute, upgrading, state{Available: true, Progressing: true, Degraded: true, Version: "1"})
		})
	}
}

func TestProgressingThatHoldsNothing(t *testing.T) {
	for name, begin := range map[string]func(*operator){
		"a controller has stopped because the resource is Removed": func(o *operator) {
			o.set("WebProgressing=True")
			o.Advance(time.Hour)
			o.spec.ManagementState = operatorv1.Removed
		},
		"the cluster is being re-encrypted": func(o *operator) { o.set("EncryptionMigrationControllerProgressing=True") },
	} {
		t.Run(name, func(t *testing.T) {
			o := installed(t)
			begin(o)
			o.upgrade(nil)
			assert.Equal(t, "1", conditions.Version(o.Status()), "it must not hide that the versions are awaited")
			o.runs("operator", "2")
			o.Advance(time.Minute)
			o.Expect(state{Available: true, Progressing: true, Version: "2"})
			o.Advance(24 * time.Hour)
			o.Expect(state{Available: true, Progressing: true, Version: "2"})
		})
	}
}

func TestAdjust(t *testing.T) {
	adjusted := func(t *testing.T, typ string, change func(*conditions.Report)) *operator {
		o := installed(t)
		o.source.Adjust = func(c operatorv1.OperatorCondition, part *conditions.Report) {
			if c.Type == typ {
				change(part)
			}
		}
		return o
	}
	t.Run("it gives one Available an inertia", func(t *testing.T) {
		o := adjusted(t, "WebAvailable", func(part *conditions.Report) { part.Delays.Unavailable = 5 * time.Minute })
		o.set("WebAvailable=False")
		o.turnsAfter(5*time.Minute, healthy, state{Version: "1"})
		o.set("WebAvailable=True")
		o.set("DBAvailable=False")
		o.turnsAfter(time.Minute, healthy, state{Version: "1"})
	})
	t.Run("its delay replaces the inertia, and its recovery counts once the condition is healthy", func(t *testing.T) {
		o := adjusted(t, "WebDegraded", func(part *conditions.Report) {
			part.Delays = conditions.Delays{Degraded: time.Hour, Recovery: 10 * time.Minute}
		})
		o.set("WebDegraded=True")
		o.turnsAfter(time.Hour, healthy, degraded)
		o.set("WebDegraded=False")
		o.turnsAfter(10*time.Minute, degraded, healthy)
	})
	t.Run("a rollout that advances every 16 minutes does not stall", func(t *testing.T) {
		oldNodes := 20
		o := adjusted(t, "NodeProgressing", func(part *conditions.Report) { part.Remaining = oldNodes })
		o.upgrade(versions{"web": "2"})
		for ; oldNodes > 0; oldNodes-- {
			o.set("NodeProgressing=True")
			o.Advance(16 * time.Minute)
			o.Expect(upgrading)
		}
	})
	t.Run("it can make re-encrypting hold the release", func(t *testing.T) {
		const typ = "EncryptionMigrationControllerProgressing"
		o := adjusted(t, typ, func(part *conditions.Report) { part.Role = conditions.Supporting })
		o.set(typ + "=True")
		o.upgrade(versions{"web": "2"})
		o.runs("web", "2")
		o.Expect(upgrading)
	})
	for _, condition := range []string{"RouteAvailable=False", "RouteAvailable=Unknown", "RouteDegraded=True", "RouteProgressing=True", "RouteUpgradeable=False"} {
		t.Run("an Informational "+condition+" turns and holds nothing", func(t *testing.T) {
			o := installed(t)
			o.source.Adjust = func(c operatorv1.OperatorCondition, part *conditions.Report) {
				if c.Type != "WebAvailable" {
					part.Role = conditions.Informational
				}
			}
			o.set(condition)
			o.upgrade(versions{"web": "2"})
			o.Expect(upgrading)
			o.runs("web", "2")
			o.Advance(24 * time.Hour)
			o.Expect(upgraded)
		})
	}
}

func TestAnInertiaOfNever(t *testing.T) {
	for _, condition := range []string{"RouteDegraded=True", "RouteDegraded=Unknown"} {
		t.Run(condition, func(t *testing.T) {
			o := installed(t)
			o.source.Inertia = func(operatorv1.OperatorCondition) time.Duration { return conditions.Never }
			o.set(condition)
			o.Advance(24 * time.Hour)
			o.Expect(healthy)
		})
	}
}
