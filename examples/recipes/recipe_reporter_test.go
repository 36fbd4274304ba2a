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
