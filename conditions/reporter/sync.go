package reporter

import (
	"context"
	"reflect"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/steadystate/steadystate/conditions"
)

// write is a status that was sent, and the one that it was to replace.
type write struct {
	before, after configv1.ClusterOperatorStatus
}

// sync evaluates and stores once, and returns when to do so again. Zero means no need.
func (r *Reporter) sync(ctx context.Context) (time.Time, error) {
	var (
		next time.Time
		mail mail
	)
	result, err := r.writer.Update(ctx, func(co *configv1.ClusterOperator) error {
		if r.sent != nil && r.sent.shows(co.Status) { // its reply was lost
			r.confirm(co.DeepCopy())
		}
		previous, now := r.restore(co.Status), r.config.Clock.Now()
		mail = r.inbox.read()
		result, err := r.config.Policy.Evaluate(previous, now, mail.reports...)
		if err == nil && skipsProgressing(previous, result.Status) {
			result, err = r.config.Policy.Evaluate(previous, now)
			result.Next = now
		}
		if next = result.Next; mail.carried {
			next = now
		}
		r.sent = nil
		if result.Changed || !reflect.DeepEqual(previous, co.Status) {
			r.sent = &write{co.Status, result.Status}
		}
		if !slices.Equal(previous.Versions, result.Status.Versions) {
			r.offered = result.Status.Versions
		}
		co.Status = result.Status
		return err
	})
	if err != nil {
		return time.Time{}, err
	}
	r.inbox.delivered(mail)
	r.confirm(result.Object)
	return next, nil
}

// shows reports whether the live status has the write in it.
func (w *write) shows(live configv1.ClusterOperatorStatus) bool {
	return equality.Semantic.DeepEqual(w.after, live) || len(conditions.Diff(w.before, w.after)) > 0 && len(conditions.Diff(w.after, live)) == 0
}

// confirm takes note of a status that the server has from this reporter, and announces it if it is new.
func (r *Reporter) confirm(co *configv1.ClusterOperator) {
	sent := r.sent
	r.stored, r.sent = co.Status.DeepCopy(), nil
	if sent != nil && r.config.OnChange != nil {
		r.config.OnChange(co, conditions.Diff(sent.before, co.Status))
	}
}

// restore undoes the edits and deletions that evaluating would not. The versions are this
// reporter's alone to move: taken on trust, an edit would pass for a finished upgrade, and a
// deletion for a first install.
func (r *Reporter) restore(live configv1.ClusterOperatorStatus) configv1.ClusterOperatorStatus {
	if r.stored == nil {
		return live
	}
	if r.offered == nil || !slices.Equal(live.Versions, r.offered) {
		live.Versions = r.stored.Versions
	}
	if len(live.Conditions) == 0 {
		live.Conditions = r.stored.Conditions
	}
	if len(live.RelatedObjects) == 0 {
		live.RelatedObjects = r.stored.RelatedObjects
	}
	return live
}

// skipsProgressing reports whether the version would change with Progressing never having been
// True. OpenShift's CI looks for it in every upgrade, so the status without reports is stored first.
func skipsProgressing(before, after configv1.ClusterOperatorStatus) bool {
	was, _ := conditions.Find(before.Conditions, configv1.OperatorProgressing)
	old := conditions.Version(before)
	return old != "" && old != conditions.Version(after) && was.Status != configv1.ConditionTrue
}
