package contract

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

// Mode is what the cluster-version operator is doing. Any other value counts as ModeReconcile, the strictest.
type Mode string

// The modes of the cluster-version operator.
const (
	ModeInstall   Mode = "install"
	ModeUpdate    Mode = "update"
	ModeReconcile Mode = "reconcile"
)

// Outcome is the first thing that the cluster-version operator finds wrong, if any.
type Outcome string

// The outcomes, in the order that they are tested.
const (
	OutcomeNoVersions   Outcome = "NoVersions"   // no version is expected, which is a fault of the manifest
	OutcomeNotFound     Outcome = "NotFound"     // there is no ClusterOperator
	OutcomeNotAvailable Outcome = "NotAvailable" // Available is False, Unknown or absent
	OutcomeDegraded     Outcome = "Degraded"     // Degraded is True, Unknown or absent
	OutcomeUpdating     Outcome = "Updating"     // an expected version is absent or differs; not tested in an install
	OutcomeReady        Outcome = "Ready"
)

// Verdict is the outcome of [Judge].
type Verdict struct {
	Outcome Outcome
	// Blocks is whether the rest of the release waits. Only Ready, and Degraded in an install, do not.
	// The latter still makes the ClusterVersion Failing, and the installer waits for that to end.
	Blocks bool
	// TimeLimit is how long the cluster-version operator waits, from when it reaches this operator, before the ClusterVersion
	// stops saying Failing=False. Zero means not at all. Only an upgrade has any. Degraded gets 40 minutes, and then Failing
	// is True. Updating gets 30, or 90 for machine-config, and then Failing is Unknown, since the operator may only be slow.
	TimeLimit time.Duration
	// Message says why, on one line. It is empty for Ready.
	Message string
}

// Judge returns what the cluster-version operator makes of a ClusterOperator, given the versions
// in its manifest. Progressing and Upgradeable play no part, and versions are compared as strings.
func Judge(co *configv1.ClusterOperator, expected []configv1.OperandVersion, mode Mode) Verdict {
	if len(expected) == 0 {
		return Verdict{Outcome: OutcomeNoVersions, Blocks: true, Message: "its manifest lists no versions"}
	}
	if co == nil {
		return Verdict{Outcome: OutcomeNotFound, Blocks: true, Message: "the ClusterOperator does not exist"}
	}
	if problem, bad := conditionProblem(co, configv1.OperatorAvailable, configv1.ConditionTrue); bad {
		return Verdict{Outcome: OutcomeNotAvailable, Blocks: true, Message: problem}
	}
	if problem, bad := conditionProblem(co, configv1.OperatorDegraded, configv1.ConditionFalse); bad {
		verdict := Verdict{Outcome: OutcomeDegraded, Blocks: mode != ModeInstall, Message: problem}
		if mode == ModeUpdate {
			verdict.TimeLimit = 40 * time.Minute
		}
		return verdict
	}
	behind := versionsBehind(co.Status.Versions, expected)
	if len(behind) == 0 || mode == ModeInstall {
		return Verdict{Outcome: OutcomeReady}
	}
	verdict := Verdict{Outcome: OutcomeUpdating, Blocks: true, Message: text.Line(strings.Join(behind, ", "))}
	if mode == ModeUpdate {
		verdict.TimeLimit = updateLimit(co.Name)
	}
	return verdict
}

// conditionProblem lets any one good entry pass where a type is duplicated.
func conditionProblem(co *configv1.ClusterOperator, typ configv1.ClusterStatusConditionType, good configv1.ConditionStatus) (string, bool) {
	for _, c := range co.Status.Conditions {
		if c.Type == typ && c.Status == good {
			return "", false
		}
	}
	c, found := status.Find(co.Status.Conditions, typ)
	if !found {
		return string(typ) + " is not reported", true
	}
	problem := string(typ) + " is " + cmp.Or(string(c.Status), "empty")
	if c.Reason != "" {
		problem += " (" + c.Reason + ")"
	}
	if c.Message != "" {
		problem += ": " + c.Message
	}
	return text.Line(problem), true
}

func versionsBehind(have, expected []configv1.OperandVersion) []string {
	published := map[string]string{}
	for _, v := range slices.Backward(have) { // so that the first of a name counts
		published[v.Name] = v.Version
	}
	var behind []string
	for _, want := range expected {
		version, found := published[want.Name]
		switch {
		case found && version == want.Version:
		case version == "":
			behind = append(behind, "waiting for "+want.Name+" to report "+want.Version)
		default:
			behind = append(behind, "upgrading "+want.Name+" from "+version+" to "+want.Version)
		}
	}
	slices.Sort(behind)
	return slices.Compact(behind)
}
