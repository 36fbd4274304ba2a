package reporter

import (
	"context"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

// sync evaluates and stores once, and returns when to do so again. Zero means no need.
func (r *Reporter) sync(ctx context.Context) (time.Time, error) {
	var (
		next time.Time
		mail mail
	)
	written, err := r.writer.Update(ctx, func(co *configv1.ClusterOperator) error {
		previous, now := r.restore(co.Status), r.config.Clock.Now()
		mail = r.inbox.read()
		result, err := r.config.Policy.Evaluate(previous, now, mail.reports...)
		if err == nil && skipsProgressing(previous, result.Status) {
			result, err = r.config.Policy.Evaluate(previous, now)
			result.Next = now
		}
		if err != nil {
			return err
		}
		if next = result.Next; mail.carried {
			next = now
		}
		if r.unconfirmed == nil && (result.Changed || wiped(co.Status, previous)) {
			r.unconfirmed = co.Status.DeepCopy()
		}
		co.Status = result.Status
		return nil
	})
	if err != nil {
		return time.Time{}, err
	}

	r.inbox.delivered(mail)
	r.stored = *written.Object.Status.DeepCopy()
	// After a lost reply the retry writes nothing, yet the change is news.
	if before := r.unconfirmed; before != nil && r.config.OnChange != nil {
		r.config.OnChange(written.Object, conditions.Diff(*before, r.stored))
	}
	r.unconfirmed = nil
	return next, nil
}

// restore fills in what a deletion or an edit wiped out. Otherwise a ClusterOperator deleted in
// an upgrade would come back as a first install: unavailable, without its version or its timers.
func (r *Reporter) restore(live configv1.ClusterOperatorStatus) configv1.ClusterOperatorStatus {
	if len(live.Conditions) == 0 {
		live.Conditions = r.stored.Conditions
	}
	if len(live.Versions) == 0 {
		live.Versions = r.stored.Versions
	}
	if len(live.RelatedObjects) == 0 {
		live.RelatedObjects = r.stored.RelatedObjects
	}
	return live
}

func wiped(live, restored configv1.ClusterOperatorStatus) bool {
	return len(live.Conditions) != len(restored.Conditions) || len(live.Versions) != len(restored.Versions) ||
		len(live.RelatedObjects) != len(restored.RelatedObjects)
}

// skipsProgressing reports whether the version would change with Progressing never having been
// True. OpenShift's CI looks for it in every upgrade, so the status without reports is stored first.
func skipsProgressing(before, after configv1.ClusterOperatorStatus) bool {
	was, _ := conditions.Find(before.Conditions, configv1.OperatorProgressing)
	old := conditions.Version(before)
	return old != "" && old != conditions.Version(after) && was.Status != configv1.ConditionTrue
}
