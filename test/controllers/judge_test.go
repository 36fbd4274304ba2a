package controllers

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// truth is what is really going on. It comes from the script, and nothing in it from a controller's status.
type truth struct {
	release string
	// broken is whether a harmful event has not been repaired.
	broken bool
	// asWanted is whether all is done, and tolerated whether no more than a DaemonSet's tenth is missing.
	asWanted, tolerated bool
	// unproven is whether an old pod serves, or the release's Job has not succeeded.
	unproven bool
	// noPod is whether no pod serves, and noStayingPod whether at most terminating ones do.
	noPod, noStayingPod bool
	// failing is whether a container crashes or cannot start, and runFailed whether the last run has failed.
	failing, runFailed bool

	// wantsOne is whether the status wants one pod, and lone whether that also has no fault of its own.
	wantsOne, lone bool

	mayTakeEveryPod bool
	grace           time.Duration
	lastMove        time.Time
	// withoutPods is what differs for an operator that passes no pods.
	withoutPods blindSpots
}

// blindSpots are the facts that no workload's status holds.
type blindSpots struct {
	// uncounted is whether every old pod that serves is the second on its node, which a DaemonSet does not count.
	uncounted bool
	// noCountedPod is whether the only pods that serve are such second ones.
	noCountedPod bool
	// noCountedOldPod is whether a DaemonSet's status shows no rollout. With noCountedPod it is that of an outage.
	noCountedOldPod bool
	// twoSlowPods is whether a node has two old pods that take long to stop, so that the first one's end is not counted.
	twoSlowPods bool
	// frozen is whether a refused ReplicaSet may keep the Deployment's status from being written.
	frozen bool
	// shunsANode is whether a DaemonSet has stopped counting a dead node.
	shunsANode bool
	// noPodExists makes passing the pods the same as passing none.
	noPodExists bool
}

func isReady(p *pod) bool     { return p.state == ready }
func isAvailable(p *pod) bool { return p.state == ready && !p.terminating() }

// isOld reports whether a pod was made from another template than the wanted one.
func (w *world) isOld(p *pod) bool { return p.template != w.wanted }

func count(pods []*pod, is func(*pod) bool) (n int32) {
	for _, p := range pods {
		if is(p) {
			n++
		}
	}
	return n
}

// countedPods leaves out a DaemonSet's pods but for the oldest on each node that it wants.
func (w *world) countedPods() []*pod {
	taken := map[string]bool{}
	return slices.DeleteFunc(w.livePods(), func(p *pod) bool {
		if !w.isDaemonSet() {
			return false
		}
		second := taken[daemonNode(p.object)]
		taken[daemonNode(p.object)] = true
		return second || w.isShunned(daemonNode(p.object))
	})
}

func (w *world) truth() truth {
	pods := w.livePods()
	t := truth{
		release: w.wanted.release(), broken: w.broken(), runFailed: w.run.state == failed,
		failing:  w.kind != cronJob && count(pods, (*pod).failing) > 0, // a CronJob's report takes no pods
		wantsOne: w.replicas == 1 || w.isDaemonSet() && w.desiredNodes() == 1, lone: w.replicas == 1 && count(pods, (*pod).failing) == 0,
		mayTakeEveryPod: w.mayTakeEveryPod(), grace: w.grace, lastMove: w.lastMove,
	}
	servesOld := func(p *pod) bool { return w.isOld(p) && isReady(p) }
	t.unproven = count(pods, servesOld) > 0
	if w.isBatch() {
		t.asWanted = w.run.state == succeeded
		t.unproven = t.unproven || w.kind == job && !t.asWanted
		return t
	}

	available, anyOld := count(pods, isAvailable), count(pods, w.isOld) > 0
	t.asWanted = !anyOld && available == w.replicas && int32(len(pods)) == w.replicas
	t.noPod, t.noStayingPod = count(pods, isReady) == 0, available == 0
	switch w.kind {
	case daemonSet:
		oldOnLiveNode := count(pods, func(p *pod) bool { return w.isOld(p) && p.state != lost }) > 0
		t.tolerated = !oldOnLiveNode && available > 0 && available >= w.replicas-(w.replicas+9)/10
	case deployment: // an evicted pod that has been replaced does no harm
		t.tolerated = !anyOld && available == w.replicas
	default:
	}
	counted := w.countedPods()
	t.withoutPods = blindSpots{
		uncounted: w.isDaemonSet() && count(counted, servesOld) == 0, noCountedPod: count(counted, isReady) == 0,
		noCountedOldPod: w.isDaemonSet() && count(counted, w.isOld) == 0,
		twoSlowPods:     w.isDaemonSet() && w.shutdown > stallDelay && count(pods, w.isOld) > count(counted, w.isOld),
		frozen:          w.quota == replicaSetQuota, noPodExists: len(pods) == 0, shunsANode: w.isDaemonSet() && w.desiredNodes() < w.replicas,
	}
	return t
}

type rule string

const (
	versionTooEarly rule = "a version is published while an old pod serves"
	outageHidden    rule = "a lasting outage does not show"
	faultHidden     rule = "a lasting fault does not show"
	falseAlarm      rule = "Degraded is True although nothing broke"
	falseOutage     rule = "Available is False although pods served"
	falseProgress   rule = "Progressing is True although no template changed"
	badAdvice       rule = "a message says to delete something although nothing has gone wrong"
	notSettled      rule = "the status does not settle although all is well"
)

const (
	slack           = 30 * time.Second
	longestRecovery = 10*time.Minute + slack
	outageDelay     = time.Minute
	moveDelay       = 5 * time.Minute
	faultDelay      = 2 * time.Minute
	stallDelay      = 20 * time.Minute
	longestShortage = 30 * time.Minute
)

// spell is a time for which something has been true without a break.
type spell struct{ since time.Time }

func (s *spell) observe(is bool, now time.Time) {
	if !is {
		s.since = time.Time{}
	} else if s.since.IsZero() {
		s.since = now
	}
}

func (s spell) lasted(d time.Duration, now time.Time) bool {
	return !s.since.IsZero() && now.Sub(s.since) >= d
}

// judge holds one operator's status to the truth and to the default delays.
type judge struct {
	withPods bool

	published string
	// changing is whether the template has changed since the workload was last as wanted.
	changing bool

	outage, unexcusedOutage, lackOfPods, failing, runFailed, unwanted, well spell
	// mayBeDegraded and mayBeUnavailable are set by real trouble, until all has been well for long enough.
	mayBeDegraded, mayBeUnavailable bool
}

// rolloutExcuses reports whether it is normal for now to have no pod. An outage gets its delay from when that ends.
func (j *judge) rolloutExcuses(t truth) bool { return j.changing && t.mayTakeEveryPod }

// blindTo reports whether the operator misses something that only the pods would show.
func (j *judge) blindTo(blindSpot bool, t truth) bool {
	hasPods := j.withPods && !t.withoutPods.noPodExists
	return blindSpot && !hasPods
}

// observe takes in the truth from now on.
func (j *judge) observe(t truth, now time.Time) {
	statusIsBlind := t.withoutPods.frozen || t.withoutPods.shunsANode
	frozen := j.blindTo(statusIsBlind, t)
	looksDown := t.withoutPods.noCountedPod && (t.broken || t.withoutPods.noCountedOldPod && !t.noPod)
	hidden := frozen || !j.withPods && looksDown
	// A release that was rolled back excuses nothing, and the status may never show that rollout. So its outage may show.
	excused := j.rolloutExcuses(t) && t.release != j.published && !t.broken && !j.mayBeDegraded || j.published == ""
	j.outage.observe(t.noPod && !frozen, now)
	j.unexcusedOutage.observe(t.noPod && !frozen && !j.rolloutExcuses(t), now)
	j.lackOfPods.observe((t.noStayingPod || hidden) && !excused, now)
	j.failing.observe(t.failing && j.withPods, now)
	j.runFailed.observe(t.runFailed, now)
	j.unwanted.observe(!t.asWanted, now)
	j.well.observe(t.asWanted && !t.broken, now)

	earliest := outageDelay
	if t.lone && !t.broken {
		earliest = moveDelay
	}
	j.mayBeUnavailable = j.mayBeUnavailable || j.lackOfPods.lasted(earliest, now)
	j.mayBeDegraded = j.mayBeDegraded || j.mayBeUnavailable || t.broken || !j.withPods && t.withoutPods.twoSlowPods ||
		!j.changing && j.unwanted.lasted(longestShortage+t.grace, now)
	if j.well.lasted(longestRecovery, now) {
		j.mayBeDegraded, j.mayBeUnavailable, j.changing = false, false, false
	}
}

// check returns the rules that a status breaks.
func (j *judge) check(s conditionstest.State, t truth, now time.Time) (broken []rule) {
	j.observe(t, now)
	breaks := func(r rule, does bool) {
		if does {
			broken = append(broken, r)
		}
	}
	quietFor := func(d time.Duration) bool { return now.Sub(t.lastMove) >= d }

	unproven := t.unproven && (j.withPods || !t.withoutPods.uncounted)
	breaks(versionTooEarly, s.Version != j.published && (s.Version != t.release || unproven))
	j.published = s.Version

	outageDelay := outageDelay
	if t.lone || t.wantsOne && !j.withPods {
		outageDelay = moveDelay
	}
	outageDue := j.unexcusedOutage.lasted(outageDelay+slack, now)
	switch {
	case j.rolloutExcuses(t):
		outageDue = j.outage.lasted(outageDelay+slack, now) && quietFor(stallDelay+t.grace+outageDelay+slack)
	case j.changing && !j.withPods: // a surge may hide a ready pod behind one that is terminating
		outageDue = j.unexcusedOutage.lasted(outageDelay+t.grace+slack, now)
	}
	breaks(outageHidden, outageDue && s.Available)

	stuck := !t.asWanted && !t.tolerated && quietFor(longestShortage+t.grace+slack)
	stuck = stuck && !j.blindTo(t.withoutPods.shunsANode, t)
	breaks(faultHidden, !s.Degraded && (stuck || j.failing.lasted(faultDelay+slack, now) || j.runFailed.lasted(faultDelay+slack, now)))

	breaks(falseAlarm, s.Degraded && !j.mayBeDegraded)
	breaks(falseOutage, !s.Available && s.Version != "" && !j.mayBeUnavailable)
	breaks(falseProgress, s.Progressing && !j.changing)
	breaks(notSettled, j.well.lasted(longestRecovery, now) && s != conditionstest.State{Available: true, Version: t.release})
	return broken
}
