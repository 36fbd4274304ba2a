package decide

import (
	"bytes"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
)

// A status has two parts. The four conditions, the timers and the versions are the reporter's own:
// taken on trust, an edit would pass for a finished upgrade, and a deletion for a first install.
// Other conditions, the related objects and the extension are shared with other writers.

// takeLive takes note of the object that was just read.
func (m Memory) takeLive(in Input) Memory {
	wiped := in.UID != m.uid || countCore(in.Live) < countCore(m.live)
	switch {
	case m.stage == unread, m.stage == seeded && !wiped && !sameOwnPart(m.live, in.Live):
		m = m.seed(in.Live, in.Now)
	case !m.config.Shadow:
		m.status = m.withOthersChanges(in.Live, wiped)
	}
	m.live, m.uid = in.Live, in.UID
	return m
}

// withOthersChanges returns the status with whatever others changed in the shared part since the
// last read. The evaluation that follows puts back what the policy or a report has a say in.
// Nobody chose to remove what is missing from an object that was wiped, so that stays.
func (m Memory) withOthersChanges(live status, wiped bool) status {
	expected := []status{m.live}
	if m.sent != nil {
		expected = append(expected, m.sent.after)
	}
	merged := m.status
	merged.Conditions = slices.Concat(ownConditions(m.status), mergeConditions(m.status, live, expected, wiped))

	hasRelated := func(s status) bool { return slices.Equal(s.RelatedObjects, live.RelatedObjects) }
	if len(live.RelatedObjects) > 0 && !slices.ContainsFunc(expected, hasRelated) {
		merged.RelatedObjects = live.RelatedObjects
	}
	hasExtension := func(s status) bool { return sameExtension(s, live) }
	if (len(live.Extension.Raw) > 0 || !wiped) && !slices.ContainsFunc(expected, hasExtension) {
		merged.Extension = live.Extension
	}
	return merged
}

// mergeConditions returns the shared conditions, those of the live status first and in its order.
func mergeConditions(ours, live status, expected []status, wiped bool) []condition {
	ourTypes, liveTypes := byType(ours), byType(live)
	var expectedTypes []conditionSet
	for _, s := range expected {
		expectedTypes = append(expectedTypes, byType(s))
	}
	untouched := func(typ configv1.ClusterStatusConditionType) bool {
		return slices.ContainsFunc(expectedTypes, func(set conditionSet) bool { return sameCondition(set[typ], liveTypes[typ]) })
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
		if _, there := liveTypes[c.Type]; !there && (wiped || untouched(c.Type)) {
			merged = append(merged, c)
		}
	}
	return merged
}

// withStoredTimes returns a copy of s whose transition times are true of the object: a condition
// that changed and changed back between two writes has not changed there. Timers keep their own.
// stored stands in for conditions that are missing from live.
func withStoredTimes(s, live, stored status, now time.Time) status {
	s = *s.DeepCopy()
	liveTypes, storedTypes := byType(live), byType(stored)
	for i, c := range s.Conditions {
		was, found := liveTypes[c.Type]
		if !found {
			was = storedTypes[c.Type]
		}
		switch {
		case conditions.IsTimer(c.Type), was.LastTransitionTime.IsZero():
		case was.Status == c.Status:
			s.Conditions[i].LastTransitionTime = wholeSecond(was.LastTransitionTime.Time)
		case !c.LastTransitionTime.After(was.LastTransitionTime.Time): // the repair of an edit
			s.Conditions[i].LastTransitionTime = wholeSecond(now)
		}
	}
	return s
}

func wholeSecond(t time.Time) metav1.Time { return metav1.NewTime(time.Unix(t.Unix(), 0).UTC()) }

// difference says what writing s would change. The order of conditions is not worth a write.
func difference(live, s status) need {
	if !slices.Equal(live.Versions, s.Versions) {
		return verdict
	}
	found := none
	if len(live.Conditions) != len(s.Conditions) || !slices.Equal(live.RelatedObjects, s.RelatedObjects) || !sameExtension(live, s) {
		found = detail
	}
	liveTypes := byType(live)
	for _, c := range s.Conditions {
		was := liveTypes[c.Type]
		if isCore(c) && was.Status != c.Status {
			return verdict
		}
		if !conditions.IsTimer(c.Type) && !was.LastTransitionTime.IsZero() {
			c.LastTransitionTime = was.LastTransitionTime
		}
		if !sameCondition(was, c) {
			found = detail
		}
	}
	return found
}

func sameOwnPart(a, b status) bool {
	return slices.Equal(a.Versions, b.Versions) && slices.EqualFunc(ownConditions(a), ownConditions(b), sameCondition)
}

func sameExtension(a, b status) bool { return bytes.Equal(a.Extension.Raw, b.Extension.Raw) }

func sameCondition(a, b condition) bool {
	a.LastTransitionTime, b.LastTransitionTime = wholeSecond(a.LastTransitionTime.Time), wholeSecond(b.LastTransitionTime.Time)
	return a == b
}

type conditionSet map[configv1.ClusterStatusConditionType]condition

// byType keeps the first condition of each type, as conditions.Find does.
func byType(s status) conditionSet {
	set := make(conditionSet, len(s.Conditions))
	for _, c := range slices.Backward(s.Conditions) {
		set[c.Type] = c
	}
	return set
}

func ownConditions(s status) []condition {
	return slices.DeleteFunc(slices.Clone(s.Conditions), func(c condition) bool { return !isOwn(c) })
}

func otherConditions(s status) []condition {
	return slices.DeleteFunc(slices.Clone(s.Conditions), isOwn)
}

func isOwn(c condition) bool { return isCore(c) || conditions.IsTimer(c.Type) }

func isCore(c condition) bool {
	return c.Type == configv1.OperatorAvailable || c.Type == configv1.OperatorProgressing ||
		c.Type == configv1.OperatorDegraded || c.Type == configv1.OperatorUpgradeable
}

func countCore(s status) int {
	n := 0
	for _, c := range s.Conditions {
		if isCore(c) {
			n++
		}
	}
	return n
}
