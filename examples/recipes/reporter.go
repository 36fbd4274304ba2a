package recipes

import (
	"context"
	"errors"
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

func giveUp(ctx context.Context, status *reporter.Reporter, cause error) error {
	err := status.Report(conditions.Report{Source: "config", Findings: []conditions.Finding{
		{Effect: conditions.Terminal, Reason: "InvalidConfig", Message: cause.Error()},
	}})
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return errors.Join(cause, err, status.Flush(ctx))
}

func cleanUpAfterUpgrade(status *reporter.Reporter, removeOldObjects func() error) error {
	if !status.Current().Published {
		return nil // a later reconcile does it
	}
	return removeOldObjects()
}

// reportOnceSynced is for a controller that may have no object, and then never reconciles. check is
// what its reconcile reports, from a list of all its objects. With controller-runtime, run this as a
// manager.RunnableFunc and pass the cache's WaitForCacheSync. If a reconcile can run at the same time,
// hold one lock around each check and its report, so that the older of two is never the last.
func reportOnceSynced(ctx context.Context, status *reporter.Reporter, waitForSync func(context.Context) bool, check func() conditions.Report) error {
	if !waitForSync(ctx) {
		return ctx.Err()
	}
	return status.Report(check())
}

// copyStatus gives a Network the operator's conditions, and keeps those of others. Call it in the
// Network's reconcile, which retries it, and let the reporter's OnChange enqueue that.
func copyStatus(ctx context.Context, status *reporter.Reporter, networks update.Client[*operatorv1.Network]) error {
	_, err := update.Status(ctx, networks, "cluster", func(network *operatorv1.Network) error {
		for _, c := range status.Current().Status.Conditions {
			if !conditions.IsTimer(c.Type) {
				network.Status.Conditions = withCondition(network.Status.Conditions, operatorv1.OperatorCondition{
					Type: string(c.Type), Status: operatorv1.ConditionStatus(c.Status),
					Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
				})
			}
		}
		return nil
	})
	return err
}

func withCondition(list []operatorv1.OperatorCondition, c operatorv1.OperatorCondition) []operatorv1.OperatorCondition {
	i := slices.IndexFunc(list, func(old operatorv1.OperatorCondition) bool { return old.Type == c.Type })
	if i < 0 {
		return append(list, c)
	}
	return slices.Replace(list, i, i+1, c)
}
