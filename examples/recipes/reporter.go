package recipes

import (
	"context"
	"errors"
	"time"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
)

func giveUp(ctx context.Context, status *reporter.Reporter, cause error) error {
	err := status.Report(conditions.Report{Source: "config", Findings: []conditions.Finding{
		{Effect: conditions.Unfinished, Reason: "InvalidConfig", Message: cause.Error()},
		{Effect: conditions.Degraded, Reason: "InvalidConfig", Message: cause.Error(), Delay: conditions.NoDelay},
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
