package syncer

import (
	"bytes"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
)

// A status has two parts. The four conditions, the timers and the versions are the reporter's own:
// taken on trust, an edit would pass for a finished upgrade, and a deletion for a first install.
// Other conditions, the related objects and the extension are shared with other writers.

// observe takes note of the object that was just read.
func (m Memory) observe(in Input) Memory {
	wiped := in.UID != m.uid || countCore(in.Live) < countCore(m.live)
	switch {
	case m.stage == unread, m.stage == adopted && !wiped && !sameOwnPart(m.live, in.Live):
		m = m.adopt(in.Live, in.Now)
	case m.config.Shadow: // it keeps its own status, and takes that for the server's
		return m
	default:
		m.status = m.withOthersChanges(in.Live, wiped)
	}
	m.live, m.uid = in.Live, in.UID
	return m
}

// withOthersChanges returns the status with whatever others changed in the shared part since the
// last read. The evaluation that follows puts back what the policy or a report has a say in.
// Nobody chose to remove what is missing from an object that was wiped, so that stays.
func (m Memory) withOthersChanges(live operatorStatus, wiped bool) operatorStatus {
	expected := []operatorStatus{m.live}
	if m.sent != nil {
		expected = append(expected, m.sent.after)
	}
	merged := m.status
	merged.Conditions = slices.Concat(ownConditions(m.status), mergeConditions(m.status, live, expected, wiped))

	hasRelated := func(s operatorStatus) bool { return slices.Equal(s.RelatedObjects, live.RelatedObjects) }
	if len(live.RelatedObjects) > 0 && !slices.ContainsFunc(expected, hasRelated) {
		merged.RelatedObjects = live.RelatedObjects
	}
	hasExtension := func(s operatorStatus) bool { return sameExtension(s, live) }
	lostInWipe := wiped && len(live.Extension.Raw) == 0
	if !lostInWipe && !slices.ContainsFunc(expected, hasExtension) {
		merged.Extension = live.Extension
	}
	return merged
}

// mergeConditions returns the shared conditions, those of the live status first and in its order.
func mergeConditions(ours, live operatorStatus, expected []operatorStatus, wiped bool) []condition {
	ourTypes, liveTypes := byType(ours), byType(live)
	var expectedTypes []conditionSet
	for _, s := range expected {
		expectedTypes = append(expectedTypes, byType(s))
	}
	untouched := func(typ configv1.ClusterStatusConditionType) bool {
		return slices.ContainsFunc(expectedTypes, func(set conditionSet) bool { return status.Equal(set[typ], liveTypes[typ]) })
	}

	var merged []condition
	for _, c := range otherConditions(live) {
		if !untouched(c.Type) {
			merged = append(merged, c)
		} else if our, kept := ourTypes[c.Type]; kept {
			merged = append(merged, our)
		}
	}
	for _, c := range otherConditions(ours) {
		_, there := liveTypes[c.Type]
		removed := !wiped && !untouched(c.Type)
		if !there && !removed {
			merged = append(merged, c)
		}
	}
	return merged
}

// withStoredTimes returns a copy of s whose transition times are true of the object: a condition that changed and
// changed back between two writes has not changed there. stored stands in for conditions that are missing from live.
func withStoredTimes(s, live, stored operatorStatus, now time.Time) operatorStatus {
	s = *s.DeepCopy()
	liveTypes, storedTypes := byType(live), byType(stored)
	for i, c := range s.Conditions {
		was, found := liveTypes[c.Type]
		if !found {
			was = storedTypes[c.Type]
		}
		switch {
		case was.LastTransitionTime.IsZero():
		case was.Status == c.Status:
			s.Conditions[i].LastTransitionTime = metav1.NewTime(status.WholeSeconds(was.LastTransitionTime.Time))
		case !c.LastTransitionTime.After(was.LastTransitionTime.Time): // the repair of an edit
			s.Conditions[i].LastTransitionTime = metav1.NewTime(status.WholeSeconds(now))
		}
	}
	return s
}

// difference says what writing s would change. The order of conditions is not worth a write.
func difference(live, s operatorStatus) urgency {
	if !slices.Equal(live.Versions, s.Versions) {
		return urgent
	}
	found := upToDate
	if len(live.Conditions) != len(s.Conditions) || !slices.Equal(live.RelatedObjects, s.RelatedObjects) || !sameExtension(live, s) {
		found = routine
	}
	liveTypes := byType(live)
	for _, c := range s.Conditions {
		was := liveTypes[c.Type]
		if status.IsCore(c.Type) && was.Status != c.Status {
			return urgent
		}
		if !was.LastTransitionTime.IsZero() {
			c.LastTransitionTime = was.LastTransitionTime
		}
		if !status.Equal(was, c) {
			found = routine
		}
	}
	return found
}

func sameOwnPart(a, b operatorStatus) bool {
	return slices.Equal(a.Versions, b.Versions) && slices.EqualFunc(ownConditions(a), ownConditions(b), status.Equal)
}

func sameExtension(a, b operatorStatus) bool { return bytes.Equal(a.Extension.Raw, b.Extension.Raw) }

type conditionSet map[configv1.ClusterStatusConditionType]condition

// byType keeps the first condition of each type, as conditions.Find does.
func byType(s operatorStatus) conditionSet {
	set := make(conditionSet, len(s.Conditions))
	for _, c := range slices.Backward(s.Conditions) {
		set[c.Type] = c
	}
	return set
}

func ownConditions(s operatorStatus) []condition {
	return slices.DeleteFunc(slices.Clone(s.Conditions), func(c condition) bool { return !isOwn(c) })
}

func otherConditions(s operatorStatus) []condition {
	return slices.DeleteFunc(slices.Clone(s.Conditions), isOwn)
}

func isOwn(c condition) bool { return status.IsCore(c.Type) || conditions.IsTimer(c.Type) }

func countCore(s operatorStatus) int {
	n := 0
	for _, c := range s.Conditions {
		if status.IsCore(c.Type) {
			n++
		}
	}
	return n
}

// backlogEntry is the reports from one time on.
type backlogEntry struct {
	at      time.Time
	reports []conditions.Report
}

// maxBacklog bounds the memory of a reporter that has never reached the server. Past it the oldest
// entry is forgotten, and a fault that began then counts from the next.
const maxBacklog = 64

// record adds the input's reports to the backlog, for as long as adopt may need it.
func (m Memory) record(in Input) Memory {
	if m.stage == running {
		return m
	}
	for _, reports := range [][]conditions.Report{in.Carried, in.Reports} {
		if reports != nil {
			m.backlog = extend(m.backlog, backlogEntry{in.Now, reports})
		}
	}
	return m
}

// extend spends no room on reports that only reword the ones before.
func extend(backlog []backlogEntry, next backlogEntry) []backlogEntry {
	if last := len(backlog) - 1; last >= 0 && replacesAll(backlog[last].reports, next.reports, next.at) {
		next.at, backlog = backlog[last].at, backlog[:last]
	}
	if len(backlog) == maxBacklog {
		backlog = backlog[1:]
	}
	return slices.Concat(backlog, []backlogEntry{next})
}

// adopt starts the status from the live one and plays the backlog on it, so that the delays are
// those of a reporter that could read at once.
func (m Memory) adopt(live operatorStatus, now time.Time) Memory {
	m.stage, m.status, m.stored = adopted, live, live
	for i, entry := range m.backlog {
		end := now
		if i+1 < len(m.backlog) {
			end = m.backlog[i+1].at
		}
		// An error leaves the status as it was, and the step reports it if it still holds.
		m, _ = m.evaluate(entry.reports, entry.at)
		for !m.next.IsZero() && m.next.Before(end) {
			m, _ = m.evaluate(entry.reports, m.next)
		}
	}
	return m
}
