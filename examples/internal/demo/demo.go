// Package demo prints the steps of the examples that play an operator's life without a cluster.
package demo

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

// Start is when the examples begin.
func Start() time.Time { return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC) }

// Print shows the gist of the status after a step, and the message of Degraded if that is True.
func Print(step string, status configv1.ClusterOperatorStatus) {
	available, _ := conditions.Find(status.Conditions, configv1.OperatorAvailable)
	progressing, _ := conditions.Find(status.Conditions, configv1.OperatorProgressing)
	degraded, _ := conditions.Find(status.Conditions, configv1.OperatorDegraded)
	fmt.Printf("%s\n  Available=%s Progressing=%s Degraded=%s version=%q\n", step, available.Status, progressing.Status, degraded.Status, conditions.Version(status))
	if degraded.Status == configv1.ConditionTrue {
		fmt.Printf("  %s\n", strings.ReplaceAll(degraded.Message, "\n", "\n  "))
	}
}

// PrintProgress shows the message of Progressing if that is True.
func PrintProgress(status configv1.ClusterOperatorStatus) {
	if progressing, _ := conditions.Find(status.Conditions, configv1.OperatorProgressing); progressing.Status == configv1.ConditionTrue {
		fmt.Printf("  %s\n", progressing.Message)
	}
}
