package versioning

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/clusterversion"
)

// Standing is what an operator means for the cluster as a whole.
type Standing string

// The standings.
const (
	StandingSettled  Standing = "Settled"  // healthy, and at the release
	StandingWaiting  Standing = "Waiting"  // healthy, and its turn in the upgrade has not come
	StandingUpdating Standing = "Updating" // on its way to the release
	StandingBlocking Standing = "Blocking" // unavailable, degraded, out of time, or off the release with no upgrade running
	StandingOutside  Standing = "Outside"  // not part of the release, so nothing waits for it
)

// ClusterVerdict is the outcome of [JudgeCluster].
type ClusterVerdict struct {
	// Mode is empty if there is no ClusterVersion to tell it.
	Mode Mode
	// Release is the version that the operators should have. From is the one that an upgrade started from, if known.
	Release, From string
	// Since is when the running install or upgrade began, or zero.
	Since time.Time
	// Failing is whether the ClusterVersion says Failing=True.
	Failing bool
	// Problems has the ClusterVersion's conditions that need attention, in this order:
	// Failing unless it is False, ReleaseAccepted=False and Upgradeable=False.
	Problems []configv1.ClusterOperatorStatusCondition
	// Operators has a verdict for each operator, in the order given.
	Operators []OperatorVerdict
}

// OperatorVerdict is the verdict on one operator of a cluster.
type OperatorVerdict struct {
	Verdict
	Standing Standing
	// Reason is that of the condition behind the verdict. It is empty if the operator is settled or waiting.
	Reason string
	// Since is when the operator came to stand so, or zero if that is not known.
	Since time.Time
	// Deadline is about when its Grace ends, or zero if none is running. It is an estimate, since the
	// cluster-version operator does not publish when it reached an operator. So an operator that is
	// updating past its deadline counts as blocking only once the ClusterVersion stops saying Failing=False.
	Deadline time.Time
}

// JudgeCluster applies [Judge] to every operator, and tells those that block an install or upgrade
// from those that work on it or wait their turn. cv may be nil. release is the version to expect,
// by default the ClusterVersion's; with neither, versions are not compared.
//
// Only the "operator" version is compared, since a cluster does not hold its release's manifests.
// An operator is outside the release if it has neither a release annotation nor the ClusterVersion
// as an owner, while another operator has.
func JudgeCluster(cv *configv1.ClusterVersion, operators []configv1.ClusterOperator, release string, now time.Time) ClusterVerdict {
	outsiders := clusterversion.Outsiders(operators)
	members := slices.DeleteFunc(slices.Clone(operators), func(co configv1.ClusterOperator) bool { return outsiders[co.Name] })

	cluster := ClusterVerdict{Release: release}
	view := clusterView{now: now}
	if cv != nil {
		cluster = readClusterVersion(cv, members)
		view.awaited = clusterversion.Awaited(cv)
		failing, _ := conditions.Find(cv.Status.Conditions, clusterversion.Failing)
		view.patient = failing.Status == configv1.ConditionFalse
		view.notBegun = release != "" && release != cluster.Release
		cluster.Release = cmp.Or(release, cluster.Release)
	}
	if cluster.Mode == ModeUpdate && cluster.From == "" {
		cluster.From = commonestOther(members, cluster.Release)
	}
	view.ClusterVerdict, view.lastArrival = cluster, lastArrival(members, cluster.Release)

	for i := range operators {
		co := &operators[i]
		verdict := view.judge(co)
		if outsiders[co.Name] {
			verdict = judgeOutsider(co)
		}
		cluster.Operators = append(cluster.Operators, verdict)
	}
	return cluster
}

func readClusterVersion(cv *configv1.ClusterVersion, members []configv1.ClusterOperator) ClusterVerdict {
	cluster := ClusterVerdict{Mode: ModeReconcile, Release: cv.Status.Desired.Version}
	if failing, found := conditions.Find(cv.Status.Conditions, clusterversion.Failing); found && failing.Status != configv1.ConditionFalse {
		cluster.Failing = failing.Status == configv1.ConditionTrue
		cluster.Problems = append(cluster.Problems, failing)
	}
	for _, typ := range []configv1.ClusterStatusConditionType{"ReleaseAccepted", configv1.OperatorUpgradeable} {
		if c, _ := conditions.Find(cv.Status.Conditions, typ); c.Status == configv1.ConditionFalse {
			cluster.Problems = append(cluster.Problems, c)
		}
	}

	var published []string
	for i := range members {
		published = append(published, conditions.Version(members[i].Status))
	}
	updates := clusterversion.Updates(cv, published)
	if len(updates) == 0 {
		if progressing, _ := conditions.Find(cv.Status.Conditions, configv1.OperatorProgressing); progressing.Status == configv1.ConditionTrue {
			cluster.Mode, cluster.Since = ModeUpdate, progressing.LastTransitionTime.Time
		}
		return cluster
	}
	switch latest := updates[len(updates)-1]; {
	case cv.Status.History[0].State == configv1.CompletedUpdate:
	case latest.Install:
		cluster.Mode, cluster.Since = ModeInstall, latest.Start
	default:
		cluster.Mode, cluster.Since = ModeUpdate, latest.Start
		if len(updates) > 1 {
			cluster.From = updates[len(updates)-2].Release
		}
	}
	return cluster
}

// commonestOther returns the version that most operators have, of those that are not at the release.
func commonestOther(members []configv1.ClusterOperator, release string) string {
	counts, commonest := map[string]int{}, ""
	for i := range members {
		version := conditions.Version(members[i].Status)
		if version == "" || version == release {
			continue
		}
		counts[version]++
		if counts[version] > counts[commonest] {
			commonest = version
		}
	}
	return commonest
}

// lastArrival is when the latest operator reached the release, and the next ones got their turn.
func lastArrival(members []configv1.ClusterOperator, release string) time.Time {
	var last time.Time
	for i := range members {
		progressing := operatorCondition(&members[i], configv1.OperatorProgressing)
		arrived := progressing.Status == configv1.ConditionFalse && conditions.Version(members[i].Status) == release
		if arrived && progressing.LastTransitionTime.After(last) {
			last = progressing.LastTransitionTime.Time
		}
	}
	return last
}
