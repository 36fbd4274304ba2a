package versioning

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/clusterversion"
)

// clusterView is what is known of the cluster while one operator is judged.
type clusterView struct {
	ClusterVerdict
	now, lastArrival time.Time
	awaited          []string
	// notBegun is whether the release is another than the one that the cluster aims at.
	notBegun bool
	// patient is whether the ClusterVersion says Failing=False, which outweighs an estimated deadline.
	patient bool
}

func (c clusterView) judge(co *configv1.ClusterOperator) OperatorVerdict {
	mode := cmp.Or(c.Mode, ModeUpdate)
	switch {
	case c.Release == "":
		mode = ModeInstall // the mode in which versions are not compared
	case c.notBegun:
		mode = ModeUpdate
	}
	verdict := Judge(co, []configv1.OperandVersion{{Name: "operator", Version: c.Release}}, mode)
	awaited := slices.Contains(c.awaited, co.Name)

	switch {
	case verdict.Outcome == OutcomeNotAvailable || verdict.Outcome == OutcomeDegraded:
		return c.judgeFaulty(co, verdict)
	case verdict.Outcome == OutcomeUpdating && mode == ModeReconcile:
		return OperatorVerdict{Verdict: verdict, Standing: StandingBlocking}
	case verdict.Outcome == OutcomeUpdating:
		return c.judgeBehind(co, verdict, awaited)
	case awaited && mode == ModeUpdate && operatorCondition(co, configv1.OperatorProgressing).Status == configv1.ConditionTrue:
		// It has the version, and is awaited for an operand or in a move to another architecture.
		return c.judgeBehind(co, verdict, awaited)
	}
	return settled(co, verdict)
}

func settled(co *configv1.ClusterOperator, verdict Verdict) OperatorVerdict {
	return OperatorVerdict{Verdict: verdict, Standing: StandingSettled, Since: operatorCondition(co, configv1.OperatorAvailable).LastTransitionTime.Time}
}

func faulty(co *configv1.ClusterOperator, verdict Verdict) OperatorVerdict {
	cause := operatorCondition(co, configv1.OperatorAvailable)
	if verdict.Outcome == OutcomeDegraded {
		cause = operatorCondition(co, configv1.OperatorDegraded)
	}
	return OperatorVerdict{Verdict: verdict, Standing: StandingBlocking, Reason: cause.Reason, Since: cause.LastTransitionTime.Time}
}

func judgeOutsider(co *configv1.ClusterOperator) OperatorVerdict {
	health := Judge(co, []configv1.OperandVersion{{Name: "operator"}}, ModeInstall)
	health.Blocks = false
	v := faulty(co, health)
	if health.Outcome == OutcomeReady {
		v = settled(co, health)
	}
	v.Standing = StandingOutside
	return v
}

// judgeFaulty counts Degraded as blocking in an install too: the release goes on, but the
// ClusterVersion says Failing, and the installer waits for that to end.
func (c clusterView) judgeFaulty(co *configv1.ClusterOperator, verdict Verdict) OperatorVerdict {
	v := faulty(co, verdict)
	if c.Mode != ModeUpdate || verdict.Grace == 0 {
		return v
	}
	reached := c.notBeforeStart(v.Since)
	if started, found := c.progressStart(co); found {
		reached = started
	}
	v.Deadline = c.deadline(reached, verdict.Grace)
	return v
}

func (c clusterView) judgeBehind(co *configv1.ClusterOperator, verdict Verdict, awaited bool) OperatorVerdict {
	progressing := operatorCondition(co, configv1.OperatorProgressing)
	reached, started := c.progressStart(co)
	switch {
	case started:
	case awaited:
		reached = c.notBeforeStart(c.lastArrival)
	case progressing.Status == configv1.ConditionTrue && len(c.awaited) == 0:
		reached = c.Since
	default:
		return OperatorVerdict{Verdict: verdict, Standing: StandingWaiting, Since: c.Since}
	}

	v := OperatorVerdict{Verdict: verdict, Standing: StandingUpdating, Reason: progressing.Reason, Since: reached}
	// While the ClusterVersion names others, this one is Progressing for a reason of its own.
	if !c.notBegun && (awaited || len(c.awaited) == 0) {
		v.Deadline = c.deadline(reached, clusterversion.UpdateLimit(co.Name))
	}
	if !v.Deadline.IsZero() && c.now.After(v.Deadline) && !c.patient {
		v.Standing = StandingBlocking
	}
	return v
}

// progressStart returns when an operator turned Progressing, if it did so in this upgrade and still is.
func (c clusterView) progressStart(co *configv1.ClusterOperator) (time.Time, bool) {
	progressing := operatorCondition(co, configv1.OperatorProgressing)
	since := progressing.LastTransitionTime.Time
	return since, progressing.Status == configv1.ConditionTrue && !since.Before(c.Since)
}

func (c clusterView) notBeforeStart(t time.Time) time.Time {
	if t.Before(c.Since) {
		return c.Since
	}
	return t
}

// deadline promises no more time to a cluster that is Failing already.
func (c clusterView) deadline(reached time.Time, grace time.Duration) time.Time {
	deadline := reached.Add(grace)
	if reached.IsZero() || c.Failing && deadline.After(c.now) {
		return time.Time{}
	}
	return deadline
}

func operatorCondition(co *configv1.ClusterOperator, typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := conditions.Find(co.Status.Conditions, typ)
	return c
}
