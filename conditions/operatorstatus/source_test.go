package operatorstatus_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

type (
	state    = conditionstest.State
	versions = map[string]string
)

var healthy = state{Available: true, Version: "1"}

// operator is a library-go operator in virtual time. It reports after each change.
type operator struct {
	*conditionstest.Story
	source   operatorstatus.Source
	spec     operatorv1.OperatorSpec
	status   operatorv1.OperatorStatus
	versions versions
}

func installing(t *testing.T) *operator {
	source := operatorstatus.Source{Operands: versions{"web": "1"}}
	return &operator{Story: conditionstest.NewStory(t, source.Policy("1")), source: source, versions: versions{}}
}

func installed(t *testing.T) *operator {
	o := installing(t)
	o.versions["web"] = "1"
	o.set("WebAvailable=True")
	o.Expect(healthy)
	o.Advance(time.Hour)
	return o
}

// set writes conditions given as "Type=Status[ Reason[ message]]".
func (o *operator) set(texts ...string) {
	for _, text := range texts {
		typ, rest, _ := strings.Cut(text, "=")
		status, rest, _ := strings.Cut(rest, " ")
		reason, message, _ := strings.Cut(rest, " ")
		o.status.Conditions = append(o.without(typ), operatorv1.OperatorCondition{
			Type: typ, Status: operatorv1.ConditionStatus(status), Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(o.Now()),
		})
	}
	o.Report(o.source.Report(&o.spec, &o.status, o.versions))
}

func (o *operator) without(typ string) []operatorv1.OperatorCondition {
	return slices.DeleteFunc(o.status.Conditions, func(c operatorv1.OperatorCondition) bool { return c.Type == typ })
}

func (o *operator) runs(name, version string) {
	o.versions[name] = version
	o.set()
}

// upgrade starts release 2, whose map of versions is empty.
func (o *operator) upgrade(operands versions) {
	o.Upgrade("2")
	o.source.Operands, o.versions = operands, versions{}
	o.set()
}

// turnsAfter expects the state to be before until exactly that time has passed.
func (o *operator) turnsAfter(d time.Duration, before, after state) {
	o.Advance(d - time.Second)
	o.Expect(before)
	o.Advance(time.Second)
	o.Expect(after)
}

var (
	degraded  = state{Available: true, Degraded: true, Version: "1"}
	upgrading = state{Available: true, Progressing: true, Version: "1"}
	upgraded  = state{Available: true, Version: "2"}
)

func TestWhatAConditionDoes(t *testing.T) {
	down, blocked := state{Version: "1"}, state{Available: true, NotUpgradeable: true, Version: "1"}
	for name, tc := range map[string]struct {
		condition string
		want      state
		on        configv1.ClusterStatusConditionType
		reason    string
	}{
		"an outage keeps its prefix and reason":     {"APIServicesAvailable=False Error", down, "Available", "APIServices_Error"},
		"so does a fault":                           {"RouteDegraded=True SyncError", degraded, "Degraded", "Route_SyncError"},
		"so does a change":                          {"NodeProgressing=True Rolling", upgrading, "Progressing", "Node_Rolling"},
		"so does a blocker":                         {"GatesUpgradeable=False Custom", blocked, "Upgradeable", "Gates_Custom"},
		"a nested reason is kept too":               {"CRDegraded=True A_B::C_D", degraded, "Degraded", "CR_A_B::C_D"},
		"no reason leaves the prefix":               {"RouteDegraded=True", degraded, "Degraded", "Route"},
		"a bare type leaves the underscore":         {"Available=False NoPods", down, "Available", "_NoPods"},
		"a bare type with no reason gets one":       {"Degraded=True", degraded, "Degraded", "Degraded"},
		"a hyphen is kept":                          {"tnf-setup-jobProgressing=True JobRunning", upgrading, "Progressing", "tnf-setup-job_JobRunning"},
		"a reason that is not legal is mended":      {"my/routeDegraded=True Bad", degraded, "Degraded", "myroute_Bad"},
		"a type with no known suffix does nothing":  {"Encrypted=False NotYet", healthy, "Degraded", "AsExpected"},
		"a controller that cannot look is Degraded": {"RouteAvailable=Unknown NoAnswer", degraded, "Degraded", "Route_NoAnswer"},
		"a status that is not legal is Unknown":     {"RouteProgressing=yes Odd", degraded, "Degraded", "Route_Odd"},
		"an Unknown Upgradeable does nothing":       {"GatesUpgradeable=Unknown NoAnswer", healthy, "Upgradeable", "AsExpected"},
	} {
		t.Run(name, func(t *testing.T) {
			o := installed(t)
			o.set(tc.condition)
			o.Advance(5 * time.Minute)
			o.Expect(tc.want)
			assert.Equal(t, tc.reason, o.Condition(tc.on).Reason)
		})
	}
}

func TestOnlyVersionsProveAnUpgrade(t *testing.T) {
	for name, tc := range map[string]struct {
		operands versions
		// before do not prove release 2, and last does.
		before versions
		last   string
	}{
		"the map starts empty":                       {versions{"web": "2"}, versions{}, "web"},
		"the operator entry comes before an operand": {versions{"web": "2"}, versions{"operator": "2", "web": "1"}, "web"},
		"one of two operands is not enough":          {versions{"web": "2", "db": "2"}, versions{"db": "2"}, "web"},
		"the operator entry can be listed":           {versions{"operator": "2"}, versions{"operator": "1"}, "operator"},
		"with no operands the operator entry counts": {nil, versions{"raw-internal": "2"}, "operator"},
		"the map is seeded from the stored versions": {nil, versions{"operator": "1", "web": "1"}, "operator"},
		"an old operator entry holds it unlisted":    {versions{"web": "1"}, versions{"operator": "1", "web": "1"}, "operator"},
	} {
		t.Run(name, func(t *testing.T) {
			o := installed(t)
			o.upgrade(tc.operands)
			o.versions = tc.before
			o.set()
			o.Advance(25 * time.Minute)
			o.Expect(upgrading)
			reason := operatorstatus.ReasonAwaitingVersion
			if tc.operands["operator"] == "" && tc.before["operator"] == "1" {
				reason = conditions.ReasonInvalidVersion
			}
			assert.Equal(t, reason, o.Condition("Progressing").Reason)
			o.runs(tc.last, "2")
			o.Expect(upgraded)
		})
	}
}

func TestAnUpgradeShowsTheReasonOfItsRollout(t *testing.T) {
	o := installed(t)
	o.upgrade(versions{"web": "2"})
	assert.Equal(t, operatorstatus.ReasonAwaitingVersion, o.Condition("Progressing").Reason)
	o.set("WebProgressing=True NewGeneration")
	assert.Equal(t, "Web_NewGeneration", o.Condition("Progressing").Reason)
	o.set("WebProgressing=False")
	o.Expect(upgrading)
	o.runs("web", "2")
	o.Expect(upgraded)
}

func TestVersionsThatAreMissing(t *testing.T) {
	status := &operatorv1.OperatorStatus{Conditions: []operatorv1.OperatorCondition{{Type: "Available", Status: "True"}}}
	for name, tc := range map[string]struct {
		operands, versions versions
		holds              bool
	}{
		"an operator that keeps no versions waits for none": {nil, nil, false},
		"an empty map proves nothing":                       {nil, versions{}, true},
		"the operator entry need not be set if unlisted":    {versions{"web": "1_x"}, versions{"web": "1_x"}, false},
		"an operand is awaited in a nil map":                {versions{"web": "1"}, nil, true},
		"an empty version proves nothing":                   {versions{"web": ""}, versions{"web": ""}, true},
		"an empty entry that is not listed is left out":     {nil, versions{"operator": "1", "web": "", "": "1"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			source := operatorstatus.Source{Operands: tc.operands}
			result, err := source.Policy("1").Evaluate(configv1.ClusterOperatorStatus{}, start, source.Report(nil, status, tc.versions))
			require.NoError(t, err)
			assert.Equal(t, tc.holds, conditions.Version(result.Status) == "")
		})
	}
}

func TestARestartChangesNothingWhileTheVersionsFill(t *testing.T) {
	o := installed(t)
	o.runs("driver", "7") // not listed, since it depends on the platform
	before := o.Status()
	require.Len(t, before.Versions, 3)

	o.Restart()
	o.versions = versions{}
	o.set()
	o.Advance(time.Hour)
	assert.Empty(t, cmp.Diff(before, o.Status()))
	o.runs("web", "1")
	assert.Empty(t, cmp.Diff(before, o.Status()))
}

func TestNoAvailableConditionIsNotHealthy(t *testing.T) {
	o := installing(t)
	o.versions["web"] = "1"
	o.set("ConfigDegraded=False")
	o.Advance(10 * time.Minute)
	o.Expect(state{Progressing: true})
	assert.Equal(t, operatorstatus.ReasonNoData, o.Condition("Available").Reason)
	o.set("Available=True")
	o.Expect(healthy)
}

func TestUnknownKeepsAnOutageAndHoldsTheVersion(t *testing.T) {
	o := installed(t)
	o.set("WebAvailable=False NoPods")
	o.turnsAfter(time.Minute, healthy, state{Version: "1"})
	o.set("WebAvailable=Unknown NoAnswer")
	o.turnsAfter(2*time.Minute, state{Version: "1"}, state{Degraded: true, Version: "1"})

	o.upgrade(versions{"web": "2"})
	o.runs("web", "2")
	assert.Equal(t, "1", conditions.Version(o.Status()))
	o.set("WebAvailable=True")
	o.Advance(time.Minute)
	o.Expect(upgraded)
}

func TestUnmanaged(t *testing.T) {
	t.Run("stale conditions are not read, and no release is claimed", func(t *testing.T) {
		o := installed(t)
		o.spec.ManagementState = operatorv1.Unmanaged
		o.set("WebDegraded=True Stale")
		o.turnsAfter(45*time.Minute, state{Available: true, NotUpgradeable: true, Version: "1"}, state{Available: true, Degraded: true, NotUpgradeable: true, Version: "1"})
		assert.Equal(t, operatorstatus.ReasonUnmanaged, o.Condition("Available").Reason)
		assert.Equal(t, operatorstatus.ReasonUnmanaged, o.Condition("Degraded").Reason)

		o.upgrade(versions{"web": "2"})
		o.runs("web", "2")
		o.Advance(time.Hour)
		o.Expect(state{Available: true, Progressing: true, Degraded: true, NotUpgradeable: true, Version: "1"})
		assert.Equal(t, operatorstatus.ReasonUnmanaged, o.Condition("Progressing").Reason)

		o.spec.ManagementState = operatorv1.Managed
		o.set("WebDegraded=False")
		o.Advance(time.Minute)
		o.Expect(upgraded)
	})
	t.Run("it does not end an outage", func(t *testing.T) {
		o := installed(t)
		o.set("WebAvailable=False NoPods")
		o.Advance(time.Minute)
		o.spec.ManagementState = operatorv1.Unmanaged
		o.set()
		o.Advance(time.Hour)
		o.Expect(state{Degraded: true, NotUpgradeable: true, Version: "1"})
	})
	t.Run("a stall that comes due meanwhile gets its time again", func(t *testing.T) {
		o := installed(t)
		o.set("WebProgressing=True")
		o.spec.ManagementState = operatorv1.Unmanaged
		o.set()
		o.Advance(time.Hour)
		o.spec.ManagementState = operatorv1.Managed
		o.set()
		o.Advance(time.Minute)
		o.turnsAfter(44*time.Minute, upgrading, state{Available: true, Progressing: true, Degraded: true, Version: "1"})
		assert.Equal(t, conditions.ReasonProgressStalled, o.Condition("Degraded").Reason)
		o.set("WebProgressing=False")
		o.Expect(healthy)
	})
}

func TestAResourceThatCannotBeRead(t *testing.T) {
	o := installed(t)
	o.Report(o.source.Report(nil, nil, o.versions))
	o.turnsAfter(2*time.Minute, healthy, degraded)
	assert.Equal(t, conditions.ReasonSourceError, o.Condition("Degraded").Reason)
}

func TestInertia(t *testing.T) {
	byType := func(c operatorv1.OperatorCondition) time.Duration {
		return map[string]time.Duration{"QuickDegraded": 2 * time.Minute, "SlowDegraded": 30 * time.Minute}[c.Type]
	}
	t.Run("the default is two minutes", func(t *testing.T) {
		o := installed(t)
		o.set("RouteDegraded=True")
		o.turnsAfter(2*time.Minute, healthy, degraded)
	})
	t.Run("another prefix's fault does not shorten the default", func(t *testing.T) {
		o := installed(t)
		o.set("RouteDegraded=True")
		o.Advance(time.Hour)
		o.set("RouteDegraded=False", "WebDegraded=True")
		o.turnsAfter(30*time.Second, degraded, healthy)
		o.turnsAfter(90*time.Second, healthy, degraded)
	})
	t.Run("a fault must stay away for 30 seconds", func(t *testing.T) {
		o := installed(t)
		o.set("RouteDegraded=True")
		o.Advance(time.Hour)
		o.set("RouteDegraded=False")
		o.turnsAfter(30*time.Second, degraded, healthy)
	})
	t.Run("zero is at once", func(t *testing.T) {
		o := installed(t)
		o.source.Inertia = byType
		o.set("RouteDegraded=True")
		o.Expect(degraded)
	})
	t.Run("it counts from the transition, also one that nobody saw", func(t *testing.T) {
		o := installed(t)
		o.status.Conditions = append(o.status.Conditions, operatorv1.OperatorCondition{Type: "RouteDegraded", Status: "True", LastTransitionTime: metav1.NewTime(o.Now())})
		o.Advance(90 * time.Second)
		o.set()
		o.turnsAfter(30*time.Second, healthy, degraded)
	})
	t.Run("a fault that flaps faster than its inertia is shown", func(t *testing.T) {
		o := installed(t)
		for range 5 {
			o.set("RouteDegraded=False")
			o.Advance(10 * time.Second)
			o.set("RouteDegraded=True")
			o.Advance(20 * time.Second)
		}
		o.Expect(degraded)
	})
	for typ, left := range map[string]time.Duration{"SlowDegraded": 29 * time.Minute, "QuickDegraded": time.Minute} {
		t.Run("another prefix's fault does not shorten "+typ, func(t *testing.T) {
			o := installed(t)
			o.source.Inertia = byType
			o.set("RouteDegraded=True", typ+"=True")
			o.Expect(degraded)
			o.set("RouteDegraded=False")
			o.Advance(time.Minute)
			o.turnsAfter(left, healthy, degraded)
		})
	}
}

func TestHealthyMessagesStayOnTheirOwnCondition(t *testing.T) {
	o := installed(t)
	o.set("PodsAvailable=True Fine 3 are active", "NodeProgressing=False Done 3 nodes are at revision 9", "NodeDegraded=False Ready all are ready", "GatesUpgradeable=True Stock none is set")
	for typ, want := range map[configv1.ClusterStatusConditionType]string{
		"Available": "PodsAvailable: 3 are active", "Progressing": "NodeProgressing: 3 nodes are at revision 9",
		"Degraded": "NodeDegraded: all are ready", "Upgradeable": "GatesUpgradeable: none is set",
	} {
		assert.Equal(t, want, o.Condition(typ).Message)
		assert.Equal(t, conditions.ReasonAsExpected, o.Condition(typ).Reason)
	}
}

func TestEvaluationConditionsDetected(t *testing.T) {
	const typ = "EvaluationConditionsDetected"
	for name, tc := range map[string]struct {
		conditions []string
		want       string
	}{
		"none is no data":        {nil, "Unknown|NoData|"},
		"all False is False":     {[]string{"A" + typ + "=False Fine ok"}, "False|AsExpected|A" + typ + ": ok"},
		"one True is True":       {[]string{"A" + typ + "=False Fine ok", "B" + typ + "=True Old used"}, "True|B_Old|B" + typ + ": used"},
		"one Unknown is Unknown": {[]string{"A" + typ + "=False", "B" + typ + "=Unknown"}, "Unknown|B|"},
		"True outweighs Unknown": {[]string{"B" + typ + "=True Y", "A" + typ + "=Unknown X"}, "True|A_X::B_Y|"},
	} {
		t.Run(name, func(t *testing.T) {
			o := installed(t)
			o.set(tc.conditions...)
			o.Expect(healthy)
			c := o.Condition(typ)
			assert.Equal(t, tc.want, string(c.Status)+"|"+c.Reason+"|"+c.Message)
		})
	}
}

func TestALongInstallIsNeverDegraded(t *testing.T) {
	o := installing(t)
	o.set()
	o.set("StaticPodsAvailable=False ZeroNodesActive", "NodeInstallerProgressing=True", "StaticPodsDegraded=False")
	o.Advance(18 * time.Minute)
	o.Expect(state{Progressing: true})
	o.set("StaticPodsAvailable=True")
	o.Expect(state{Available: true, Progressing: true})
	o.Advance(8 * time.Minute)
	o.set("NodeInstallerProgressing=False")
	o.runs("web", "1")
	o.Expect(healthy)
	for _, snapshot := range o.History() {
		assert.False(t, conditionstest.StateOf(snapshot.Status).Degraded)
	}
	conditionstest.PassesCI(t, o.History())
}

func TestAnOutageIsDegradedInTheEnd(t *testing.T) {
	o := installed(t)
	o.set("WebAvailable=False NoPods")
	o.turnsAfter(45*time.Minute, state{Version: "1"}, state{Degraded: true, Version: "1"})
}

func TestConditionsOfOnePrefixEndOnTheirOwn(t *testing.T) {
	down := state{Version: "1"}
	for name, tc := range map[string]struct {
		before, after []string
		want          state
	}{
		"an outage ends beside an Unknown":  {[]string{"WebAvailable=False"}, []string{"WebAvailable=True", "WebProgressing=Unknown"}, healthy},
		"a fault ends beside an Unknown":    {[]string{"WebDegraded=True"}, []string{"WebDegraded=False", "WebProgressing=Unknown"}, healthy},
		"a change ends beside an Unknown":   {[]string{"WebProgressing=True"}, []string{"WebProgressing=False", "WebDegraded=Unknown"}, healthy},
		"a blocker ends beside an Unknown":  {[]string{"WebUpgradeable=False"}, []string{"WebUpgradeable=True", "WebAvailable=Unknown"}, healthy},
		"a fault ends beside an outage":     {[]string{"WebDegraded=True", "WebAvailable=False"}, []string{"WebDegraded=False"}, down},
		"a change ends beside an outage":    {[]string{"WebProgressing=True", "WebAvailable=False"}, []string{"WebProgressing=False"}, down},
		"a fault that turns Unknown stays":  {[]string{"WebDegraded=True"}, []string{"WebDegraded=Unknown"}, degraded},
		"a change that turns Unknown stays": {[]string{"WebProgressing=True"}, []string{"WebProgressing=Unknown"}, upgrading},
	} {
		t.Run(name, func(t *testing.T) {
			o := installed(t)
			o.set(tc.before...)
			o.Advance(5 * time.Minute)
			o.set(tc.after...)
			o.Advance(time.Minute)
			o.Expect(tc.want)
		})
	}
}

func TestAnInstallIsAvailableAsSoonAsItsFirstPrefixSaysSo(t *testing.T) {
	o := installing(t)
	o.set("NodesAvailable=True")
	o.set("WebAvailable=False NoPods")
	o.turnsAfter(time.Minute, state{Available: true, Progressing: true}, state{Progressing: true})
}

func TestOnlyAnUnknownAvailableKeepsAnInstallUnavailable(t *testing.T) {
	o := installing(t)
	o.set("WebAvailable=True", "WebProgressing=Unknown", "DBAvailable=Unknown")
	o.Expect(state{Progressing: true})
	o.set("DBAvailable=True")
	o.Expect(state{Available: true, Progressing: true})
}

func TestAnOutageHoldsAnUpgradeAfterItsRollout(t *testing.T) {
	o := installed(t)
	o.upgrade(versions{"web": "2"})
	o.set("WebAvailable=False NoPods", "DBAvailable=False NoPods")
	o.set("WebProgressing=True Rolling 1 of 3 pods")
	o.runs("web", "2")
	assert.Equal(t, "Web_Rolling", o.Condition("Progressing").Reason, "the rollout names Progressing while it lasts")
	assert.Equal(t, "Updating to 2: WebProgressing: 1 of 3 pods", o.Condition("Progressing").Message)
	o.set("DBAvailable=True")
	o.set("WebProgressing=False")
	o.Expect(upgrading)
	assert.Equal(t, "Web_NoPods", o.Condition("Progressing").Reason)
	o.set("WebAvailable=True")
	o.Expect(upgraded)
}

func TestEveryFaultSaysWhenItBegan(t *testing.T) {
	o := installed(t)
	o.set("AAvailable=False", "BDegraded=True", "CProgressing=True", "DUpgradeable=False", "EAvailable=Unknown")
	parts := o.source.Report(nil, &o.status, o.versions).Parts
	require.Len(t, parts, 5)
	for _, part := range parts {
		for _, f := range part.Findings {
			assert.Equal(t, o.Now(), f.Since, part.Source)
		}
	}
}

func TestThePolicysDelaysMoveNeitherInertiaNorALongOutage(t *testing.T) {
	for condition, tc := range map[string]struct {
		delay  time.Duration
		before state
	}{
		"WebDegraded=True":   {2 * time.Minute, healthy},
		"WebAvailable=False": {45 * time.Minute, state{Version: "1"}},
	} {
		t.Run(condition, func(t *testing.T) {
			o := installed(t)
			policy := o.source.Policy("1")
			policy.Delays.Degraded, policy.Delays.Stall = 10*time.Minute, 2*time.Hour
			o.Story = conditionstest.NewStoryFrom(t, policy, o.Status())
			o.set(condition)
			after := tc.before
			after.Degraded = true
			o.turnsAfter(tc.delay, tc.before, after)
		})
	}
}

func TestALeftoverConditionHoldsTheVersionUntilItIsRemoved(t *testing.T) {
	o := installed(t)
	o.set("RetiredProgressing=True Stuck")
	o.upgrade(versions{"web": "2"})
	o.runs("web", "2")
	o.turnsAfter(45*time.Minute, upgrading, state{Available: true, Progressing: true, Degraded: true, Version: "1"})
	assert.Contains(t, o.Condition("Degraded").Message, "RetiredProgressing")

	o.status.Conditions = o.without("RetiredProgressing")
	o.set()
	o.Expect(upgraded)
}

func TestReportHasAPartForEachType(t *testing.T) {
	var status operatorv1.OperatorStatus
	for _, typ := range []string{"WebAvailable", "Degraded", "Encrypted", "WebDegraded", "WebDegraded", "", "operatorAvailable", "DBProgressing"} {
		status.Conditions = append(status.Conditions, operatorv1.OperatorCondition{Type: typ})
	}
	source := operatorstatus.Source{Operands: versions{"a": "1", "b": "1", "c": "1"}}
	running := versions{"x": "1", "y": "1", "z": "1"}
	report := source.Report(nil, &status, running)
	require.NoError(t, source.Policy("1").Validate(report))
	var names []string
	for _, part := range report.Parts {
		names = append(names, part.Source)
	}
	assert.Equal(t, []string{"WebAvailable", "Degraded", "WebDegraded", "operatorAvailable", "DBProgressing"}, names)
	for range 20 {
		assert.Equal(t, report, source.Report(nil, &status, running), "the order of a map must not show")
	}
}
