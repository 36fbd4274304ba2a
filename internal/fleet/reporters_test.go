package fleet

import (
	"context"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/versioning"
)

// process is one run of an operator. It reconciles what it sees, which is nothing right after it
// starts, and returns when it wants to again.
type process func(ctx context.Context, seen *objects) (time.Time, error)

var sources = []string{"web", "agent", "catalog", "imports"}

// startSteadystate is an operator built on the library, with the default delays.
func startSteadystate(c *cluster, api *flakyAPI) process {
	policy := conditions.Policy{Release: newRelease, Sources: sources, Started: time.Now()}
	marker := map[string]string{versionAnnotation: newRelease}
	web := versioning.Operand{Name: "web", Version: newRelease, Image: c.webImage(newRelease), Annotations: marker}
	agent := versioning.Operand{Name: "agent", Version: newRelease, Image: "agent:" + newRelease}
	catalog := versioning.Operand{Name: "catalog", Version: newRelease, Image: "catalog:" + newRelease}
	imports := imageimport.Source{Annotations: marker}
	writer := update.NewWriter(api, "example")
	var plan imageimport.RetryPlan

	return func(ctx context.Context, seen *objects) (time.Time, error) {
		var reports []conditions.Report
		if seen != nil {
			reports = append(reports, web.Deployment(seen.web, seen.webPods...), agent.DaemonSet(seen.agent), catalog.Pods(seen.catalogPods...), imports.Report(seen.streams))
			if plan = imports.Retry(seen.streams, plan.Attempts, time.Now()); len(plan.Imports) > 0 {
				c.after(5*time.Second, c.attemptImport)
			}
		}
		result, err := policy.Evaluate(api.live.Status, time.Now(), reports...) // as on an informer's copy
		if err == nil && result.Changed {
			_, err = writer.Update(ctx, func(obj *co) (err error) {
				result, err = policy.Evaluate(obj.Status, time.Now(), reports...)
				obj.Status = result.Status
				return err
			})
		}
		return earliest(result.Next, plan.Next), err
	}
}

// startNaive is an operator that trusts READY, waits on imports without looking for errors, and
// writes each change once.
func startNaive(_ *cluster, api *flakyAPI) process {
	var said string
	return func(ctx context.Context, seen *objects) (time.Time, error) {
		if seen == nil {
			return time.Time{}, nil
		}
		stream := &seen.streams[0]
		ready := stream.Annotations[versionAnnotation] == newRelease && stream.Status.Tags[0].Items[0].Generation == *stream.Spec.Tags[0].Generation &&
			seen.web.Status.AvailableReplicas > 0 && seen.agent.Status.UpdatedNumberScheduled == seen.agent.Status.DesiredNumberScheduled &&
			slices.ContainsFunc(seen.catalogPods, func(pod corev1.Pod) bool { return len(pod.Status.Conditions) > 0 })
		progressing := configv1.ConditionTrue
		if ready {
			progressing = configv1.ConditionFalse
		}
		if said == string(progressing) {
			return time.Time{}, nil
		}
		said = string(progressing)

		obj, err := api.Get(ctx, "example", metav1.GetOptions{})
		if err != nil {
			return time.Time{}, err
		}
		obj.Status.Conditions, _ = conditions.Set(obj.Status.Conditions,
			configv1.ClusterOperatorStatusCondition{Type: configv1.OperatorProgressing, Status: progressing}, time.Now())
		if ready {
			obj.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: newRelease}}
		}
		_, _ = api.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
		return time.Time{}, nil
	}
}

// earliest ignores a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
