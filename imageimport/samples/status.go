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

type conditionStatus = corev1.ConditionStatus

const (
	yes     = corev1.ConditionTrue
	no      = corev1.ConditionFalse
	unknown = corev1.ConditionUnknown

	maxMessageBytes = 4 << 10
)

// What SamplesExist says beside its status. These are stored and read back, so they must not change.
const (
	reasonFirstWriteFailed = "FirstWriteFailed" // there were no samples before the attempt
	startedAsRemoved       = "the samples operator started as Removed"
	setToRemoved           = "managementState was set to Removed"
)

// nextStatus derives all seven conditions afresh. Where the API puts stream names in a reason,
// they are sorted and separated by spaces, and are never read back.
func (f snapshot) nextStatus(s decision) samplesv1.ConfigStatus {
	status := *f.written.DeepCopy()
	status.ManagementState = s.state
	if !s.report.HoldsVersion() {
		status.Version = f.Release
	}

	var failed, details []string
	for _, tag := range s.failures {
		failed = append(failed, tag.Stream)
		details = append(details, tag.String()+": "+text.Cut(text.Line(tag.Message), 512))
	}
	names := func(streams []string) string { return text.Line(strings.Join(sortedSet(streams), " ")) }

	for _, c := range []samplesv1.ConfigCondition{
		f.samplesExist(s),
		{Type: samplesv1.ImportCredentialsExist, Status: statusOf(!f.CredentialsMissing)},
		{Type: samplesv1.ConfigurationValid, Status: statusOf(s.invalid == ""), Message: s.invalid},
		{Type: samplesv1.ImageChangesInProgress, Status: statusOf(s.due != nothing || len(s.pending) > 0), Reason: names(s.pending), Message: string(s.due)},
		{Type: samplesv1.RemovePending, Status: statusOf(s.work.Action == Remove)},
		{Type: samplesv1.MigrationInProgress, Status: statusOf(status.Version != "" && status.Version != f.Release)},
		{Type: samplesv1.ImportImageErrorsExist, Status: statusOf(len(failed) > 0), Reason: names(failed), Message: strings.Join(sortedSet(details), "\n")},
	} {
		status.Conditions = setCondition(status.Conditions, withTimes(c, f.stored(c.Type), f.now))
	}
	return status
}

func (f snapshot) samplesExist(s decision) samplesv1.ConfigCondition {
	c := samplesv1.ConfigCondition{Type: samplesv1.SamplesExist, Status: statusOf(f.exist)}
	switch {
	case s.workError != "" && f.exist:
		c.Status, c.Reason, c.Message = unknown, ReasonWriteFailed, s.workError
	case s.workError != "":
		c.Status, c.Reason, c.Message = unknown, reasonFirstWriteFailed, s.workError
	case s.removedReason != "":
		c.Reason, c.Message = s.removedReason, startedAsRemoved
	case s.removedByAdmin:
		c.Message = setToRemoved
	}
	return c
}

func statusOf(holds bool) conditionStatus {
	if holds {
		return yes
	}
	return no
}

// withTimes makes a condition fit to store, and moves a time only with what it dates.
func withTimes(c, was samplesv1.ConfigCondition, now time.Time) samplesv1.ConfigCondition {
	c.Message = text.Cut(text.Clean(c.Message), maxMessageBytes)
	c.LastTransitionTime, c.LastUpdateTime = was.LastTransitionTime, was.LastUpdateTime
	if c != was || c.LastUpdateTime.IsZero() {
		c.LastUpdateTime = metav1.Time{Time: now}
	}
	if c.Status != was.Status || c.LastTransitionTime.IsZero() {
		c.LastTransitionTime = metav1.Time{Time: now}
	}
	return c
}

// setCondition puts c in the place of the first condition of its type, and drops any others.
func setCondition(list []samplesv1.ConfigCondition, c samplesv1.ConfigCondition) []samplesv1.ConfigCondition {
	sameType := func(old samplesv1.ConfigCondition) bool { return old.Type == c.Type }
	position := slices.IndexFunc(list, sameType)
	if position < 0 {
		return append(list, c)
	}
	return slices.Insert(slices.DeleteFunc(list, sameType), position, c)
}

func findCondition(status samplesv1.ConfigStatus, typ samplesv1.ConfigConditionType) samplesv1.ConfigCondition {
	for _, c := range status.Conditions {
		if c.Type == typ {
			return c
		}
	}
	return samplesv1.ConfigCondition{}
}
