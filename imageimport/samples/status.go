package samples

import (
	"slices"
	"strings"
	"time"

	samplesv1 "github.com/openshift/api/samples/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/text"
)

const (
	yes = corev1.ConditionTrue
	no  = corev1.ConditionFalse

	longestMessage = 4 << 10
)

// writeConditions derives all seven afresh. Where the API puts stream names in a reason, they
// are sorted and separated by spaces, and are never read back.
func (m *machine) writeConditions() {
	var failed, details []string
	for _, tag := range m.failures {
		failed = append(failed, tag.Stream)
		details = append(details, tag.String()+": "+text.Cut(text.Line(tag.Message), 512))
	}
	names := func(streams []string) string { return text.Line(strings.Join(sortedSet(streams), " ")) }

	m.set(samplesv1.SamplesExist, m.exist, "", "")
	m.set(samplesv1.ImportCredentialsExist, !m.in.CredentialsMissing, "", "")
	m.set(samplesv1.ConfigurationValid, m.invalid == "", "", m.invalid)
	m.set(samplesv1.ImageChangesInProgress, m.writeDue || len(m.pending) > 0, names(m.pending), "")
	m.set(samplesv1.RemovePending, m.Work.Action == Remove, "", "")
	m.set(samplesv1.MigrationInProgress, m.Status.Version != "" && m.Status.Version != m.in.Release, "", "")
	m.set(samplesv1.ImportImageErrorsExist, len(failed) > 0, names(failed), strings.Join(sortedSet(details), "\n"))
}

// set keeps the condition's place in the list, and moves a time only with what it dates.
func (m *machine) set(typ samplesv1.ConfigConditionType, holds bool, reason, message string) {
	was := findCondition(m.Status, typ)
	c := samplesv1.ConfigCondition{
		Type: typ, Status: no, Reason: reason, Message: text.Cut(text.Clean(message), longestMessage),
		LastTransitionTime: was.LastTransitionTime, LastUpdateTime: was.LastUpdateTime,
	}
	if holds {
		c.Status = yes
	}
	if c != was || c.LastUpdateTime.IsZero() {
		c.LastUpdateTime = metav1.Time{Time: m.now}
	}
	if c.Status != was.Status || c.LastTransitionTime.IsZero() {
		c.LastTransitionTime = metav1.Time{Time: m.now}
	}

	sameType := func(old samplesv1.ConfigCondition) bool { return old.Type == typ }
	position := slices.IndexFunc(m.Status.Conditions, sameType)
	if position < 0 {
		position = len(m.Status.Conditions)
	}
	m.Status.Conditions = slices.Insert(slices.DeleteFunc(m.Status.Conditions, sameType), position, c)
}

func findCondition(status samplesv1.ConfigStatus, typ samplesv1.ConfigConditionType) samplesv1.ConfigCondition {
	for _, c := range status.Conditions {
		if c.Type == typ {
			return c
		}
	}
	return samplesv1.ConfigCondition{}
}

// was reports whether a condition is True in the stored status.
func (m *machine) was(typ samplesv1.ConfigConditionType) bool {
	return findCondition(m.in.Config.Status, typ).Status == yes
}

// falseSince returns since when a condition has been False, counting from now if it is about to be.
func (m *machine) falseSince(typ samplesv1.ConfigConditionType) time.Time {
	if c := findCondition(m.in.Config.Status, typ); c.Status == no && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.UTC()
	}
	return m.now
}
