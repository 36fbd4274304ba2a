package contract

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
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
	// Deadline is about when its TimeLimit ends, or zero if none is running. It is an estimate, since the
	// cluster-version operator does not publish when it reached an operator. So an operator that is
	// updating past its deadline counts as blocking only once the ClusterVersion stops saying Failing=False.
	Deadline time.Time
}

// JudgeCluster applies [Judge] to every operator, and tells those that block an install or upgrade
// from those that work on it or wait their turn. cv may be nil. release is the version to expect,
// by default the ClusterVersion's; with neither, versions are not compared.
//
// Only the "operator" version is compared, since a cluster does not hold its release's manifests. In a move to
// multi-architecture, only the standing therefore shows the work that is left. An operator is outside the
// release if it has neither a release annotation nor the ClusterVersion as an owner, while another operator has.
func JudgeCluster(cv *configv1.ClusterVersion, operators []configv1.ClusterOperator, release string, now time.Time) ClusterVerdict {
	outsiders := outsidersOf(operators)
	members := slices.DeleteFunc(slices.Clone(operators), func(co configv1.ClusterOperator) bool { return outsiders[co.Name] })

	cluster := ClusterVerdict{Release: release}
	view := clusterView{now: now}
	if cv != nil {
		cluster = readClusterVersion(cv, members)
		view.awaited = awaitedOperators(cv)
		failing, _ := status.Find(cv.Status.Conditions, typeFailing)
		view.notFailing = failing.Status == configv1.ConditionFalse
		view.otherRelease = release != "" && release != cluster.Release
		cluster.Release = cmp.Or(release, cluster.Release)
	}
	if cluster.Mode == ModeUpdate && cluster.From == "" {
		cluster.From = previousRelease(members, cluster.Release)
	}
	view.ClusterVerdict, view.lastUpdated = cluster, lastUpdated(members, cluster.Release)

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
	if failing, found := status.Find(cv.Status.Conditions, typeFailing); found && failing.Status != configv1.ConditionFalse {
		cluster.Failing = failing.Status == configv1.ConditionTrue
		cluster.Problems = append(cluster.Problems, failing)
	}
	for _, typ := range []configv1.ClusterStatusConditionType{"ReleaseAccepted", configv1.OperatorUpgradeable} {
		if c, _ := status.Find(cv.Status.Conditions, typ); c.Status == configv1.ConditionFalse {
			cluster.Problems = append(cluster.Problems, c)
		}
	}

	var published []string
	for i := range members {
		published = append(published, operatorVersion(members[i].Status))
	}
	updates := updatesOf(cv, published)
	if len(updates) == 0 {
		if progressing, _ := status.Find(cv.Status.Conditions, configv1.OperatorProgressing); progressing.Status == configv1.ConditionTrue {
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

// previousRelease guesses where an upgrade began: the version that most operators have, of those that are not at the release.
func previousRelease(members []configv1.ClusterOperator, release string) string {
	counts, commonest := map[string]int{}, ""
	for i := range members {
		version := operatorVersion(members[i].Status)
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

// lastUpdated is when the latest operator reached the release, and the next ones got their turn.
func lastUpdated(members []configv1.ClusterOperator, release string) time.Time {
	var last time.Time
	for i := range members {
		progressing := operatorCondition(&members[i], configv1.OperatorProgressing)
		updated := progressing.Status == configv1.ConditionFalse && operatorVersion(members[i].Status) == release
		if updated {
			last = status.Latest(last, progressing.LastTransitionTime.Time)
		}
	}
	return last
}

// clusterView is what is known of the cluster while one operator is judged.
type clusterView struct {
	ClusterVerdict
	now, lastUpdated time.Time
	awaited          []string
	// otherRelease is whether the release is another than the one that the cluster aims at.
	otherRelease bool
	// notFailing is whether the ClusterVersion says Failing=False, which outweighs an estimated deadline.
	notFailing bool
}

func (c clusterView) judge(co *configv1.ClusterOperator) OperatorVerdict {
	mode := cmp.Or(c.Mode, ModeUpdate)
	switch {
	case c.Release == "":
		mode = ModeInstall // the mode in which versions are not compared
	case c.otherRelease:
		mode = ModeUpdate
	}
	verdict := Judge(co, []configv1.OperandVersion{{Name: status.OperatorEntry, Version: c.Release}}, mode)
	awaited := slices.Contains(c.awaited, co.Name)

	switch {
	case verdict.Outcome == OutcomeNotAvailable || verdict.Outcome == OutcomeDegraded:
		return c.judgeUnhealthy(co, verdict)
	case verdict.Outcome == OutcomeUpdating && mode == ModeReconcile:
		return OperatorVerdict{Verdict: verdict, Standing: StandingBlocking}
	case verdict.Outcome == OutcomeUpdating:
		return c.judgeUpdating(co, verdict, awaited)
	case awaited && mode == ModeUpdate && operatorCondition(co, configv1.OperatorProgressing).Status == configv1.ConditionTrue:
		// It has the version, and is awaited for an operand or in a move to another architecture.
		return c.judgeUpdating(co, verdict, awaited)
	}
	return settled(co, verdict)
}

func settled(co *configv1.ClusterOperator, verdict Verdict) OperatorVerdict {
	return OperatorVerdict{Verdict: verdict, Standing: StandingSettled, Since: operatorCondition(co, configv1.OperatorAvailable).LastTransitionTime.Time}
}

func unhealthy(co *configv1.ClusterOperator, verdict Verdict) OperatorVerdict {
	cause := operatorCondition(co, configv1.OperatorAvailable)
	if verdict.Outcome == OutcomeDegraded {
		cause = operatorCondition(co, configv1.OperatorDegraded)
	}
	return OperatorVerdict{Verdict: verdict, Standing: StandingBlocking, Reason: cause.Reason, Since: cause.LastTransitionTime.Time}
}

func judgeOutsider(co *configv1.ClusterOperator) OperatorVerdict {
	health := Judge(co, []configv1.OperandVersion{{Name: status.OperatorEntry}}, ModeInstall)
	health.Blocks = false
	v := unhealthy(co, health)
	if health.Outcome == OutcomeReady {
		v = settled(co, health)
	}
	v.Standing = StandingOutside
	return v
}

// judgeUnhealthy counts Degraded as blocking in an install too: the release goes on, but the
// ClusterVersion says Failing, and the installer waits for that to end.
func (c clusterView) judgeUnhealthy(co *configv1.ClusterOperator, verdict Verdict) OperatorVerdict {
	v := unhealthy(co, verdict)
	if c.Mode != ModeUpdate || verdict.TimeLimit == 0 {
		return v
	}
	reached := status.Latest(v.Since, c.Since)
	if started, found := c.progressStart(co); found {
		reached = started
	}
	v.Deadline = c.deadline(reached, verdict.TimeLimit)
	return v
}

func (c clusterView) judgeUpdating(co *configv1.ClusterOperator, verdict Verdict, awaited bool) OperatorVerdict {
	progressing := operatorCondition(co, configv1.OperatorProgressing)
	reached, started := c.progressStart(co)
	switch {
	case started:
	case awaited:
		reached = status.Latest(c.lastUpdated, c.Since)
	case progressing.Status == configv1.ConditionTrue && len(c.awaited) == 0:
		reached = c.Since
	default:
		return OperatorVerdict{Verdict: verdict, Standing: StandingWaiting, Since: c.Since}
	}

	v := OperatorVerdict{Verdict: verdict, Standing: StandingUpdating, Reason: progressing.Reason, Since: reached}
	// While the ClusterVersion names others, this one is Progressing for a reason of its own.
	if !c.otherRelease && (awaited || len(c.awaited) == 0) {
		v.Deadline = c.deadline(reached, updateLimit(co.Name))
	}
	if !v.Deadline.IsZero() && c.now.After(v.Deadline) && !c.notFailing {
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

// deadline promises no more time to a cluster that is Failing already.
func (c clusterView) deadline(reached time.Time, limit time.Duration) time.Time {
	deadline := reached.Add(limit)
	if reached.IsZero() || c.Failing && deadline.After(c.now) {
		return time.Time{}
	}
	return deadline
}

func operatorCondition(co *configv1.ClusterOperator, typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := status.Find(co.Status.Conditions, typ)
	return c
}

// machineConfig is the operator that updates and reboots the nodes, last in an upgrade.
const machineConfig = "machine-config"

// typeFailing is the ClusterVersion's counterpart of Degraded.
const typeFailing configv1.ClusterStatusConditionType = "Failing"

// updateLimit is how long an operator may take over a new version before it is called slow.
func updateLimit(operator string) time.Duration {
	if operator == machineConfig {
		return 90 * time.Minute
	}
	return 30 * time.Minute
}

// clusterUpdate is an install or an upgrade.
type clusterUpdate struct {
	Release string
	// From is the release of the update before, if the history has one.
	From    string
	Install bool
	// End is zero while the update goes on.
	Start, End time.Time
}

// updatesOf returns the cluster's updates, oldest first. One that was given up ends when the next starts. A history may have
// been cut short, so its first entry is an install only if no operator publishes a version that the history does not have.
func updatesOf(cv *configv1.ClusterVersion, published []string) []clusterUpdate {
	known := map[string]bool{"": true}
	for _, entry := range cv.Status.History {
		known[entry.Version] = true
	}
	installed := slices.ContainsFunc(published, func(version string) bool {
		return !known[version] && !status.IsPlaceholder(version)
	})

	var updates []clusterUpdate
	for i, entry := range slices.Backward(cv.Status.History) {
		update := clusterUpdate{Release: entry.Version, Install: !installed, Start: entry.StartedTime.Time}
		if len(updates) > 0 {
			update.From = updates[len(updates)-1].Release
		}
		completed := entry.State == configv1.CompletedUpdate
		switch {
		case completed && entry.CompletionTime != nil:
			update.End = entry.CompletionTime.Time
		case completed:
			update.End = update.Start
		case i > 0:
			update.End = cv.Status.History[i-1].StartedTime.Time
		}
		updates = append(updates, update)
		installed = installed || completed
	}
	return updates
}

// awaitedOperators returns the operators whose new version the cluster-version operator is waiting for.
// It names them only in the message of Progressing, which is where OpenShift's CI reads them too:
// "Working towards 4.21.0: 9 of 11 done (81% complete), waiting on dns, network". Slow ones are
// listed as "waiting on dns over 30 minutes and machine-config over 90 minutes which is longer than expected".
func awaitedOperators(cv *configv1.ClusterVersion) []string {
	var names []string
	for _, c := range cv.Status.Conditions {
		_, list, found := strings.Cut(c.Message, "waiting on ")
		if !found || c.Type != configv1.OperatorProgressing || c.Status != configv1.ConditionTrue {
			continue
		}
		for item := range strings.SplitSeq(strings.ReplaceAll(list, " and ", ", "), ", ") {
			name, _, _ := strings.Cut(item, " ") // a slow one is followed by "over 30 minutes"
			names = append(names, name)
		}
	}
	return names
}

// outsidersOf returns the names of the operators that are not part of the release. Those that are
// part of it have a release annotation, or the ClusterVersion as an owner. If none has, as in
// old clusters and files written by hand, there is no telling and all count as part of it.
func outsidersOf(operators []configv1.ClusterOperator) map[string]bool {
	inside := map[string]bool{}
	for i := range operators {
		if fromRelease(&operators[i]) {
			inside[operators[i].Name] = true
		}
	}
	outside := map[string]bool{}
	for i := range operators {
		if name := operators[i].Name; len(inside) > 0 && !inside[name] {
			outside[name] = true
		}
	}
	return outside
}

func fromRelease(co *configv1.ClusterOperator) bool {
	for key := range co.Annotations {
		if strings.HasPrefix(key, "include.release.openshift.io/") || strings.HasPrefix(key, "exclude.release.openshift.io/") {
			return true
		}
	}
	for _, owner := range co.OwnerReferences {
		if owner.Kind == "ClusterVersion" {
			return true
		}
	}
	return false
}
