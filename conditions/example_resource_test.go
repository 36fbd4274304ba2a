package conditions_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
)

// Widget is an author's own resource.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Status struct {
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
		Version            string             `json:"version,omitempty"`
	} `json:"status"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	copied := *w
	copied.ObjectMeta, copied.Status.Conditions = *w.DeepCopy(), slices.Clone(w.Status.Conditions)
	return &copied
}

func ExamplePolicy_EvaluateResource() {
	ctx, widgets := context.Background(), conditionstest.NewServer[Widget]()
	reconciled, err := widgets.Create(ctx, &Widget{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}, metav1.CreateOptions{})
	if err != nil {
		panic(err)
	}
	policy := conditions.Policy{Release: "1.2.0", Sources: []string{"backup"}, Ready: true}
	report := conditions.Report{Source: "backup"} // computed from reconciled

	var requeueAfter time.Duration
	stored, err := update.Status(ctx, widgets, reconciled.Name, func(live *Widget) error {
		previous := conditions.ResourceStatus{Conditions: live.Status.Conditions, Version: live.Status.Version}
		result, err := policy.EvaluateResource(previous, reconciled.Generation, time.Now(), report)
		live.Status.Conditions, live.Status.Version = result.Status.Conditions, result.Status.Version
		live.Status.ObservedGeneration, requeueAfter = result.ObservedGeneration, result.RequeueAfter
		return err
	})
	if err != nil {
		panic(err)
	}

	fmt.Println("version", stored.Object.Status.Version, "requeue", requeueAfter > 0)
	for _, c := range stored.Object.Status.Conditions {
		fmt.Println(c.Type, c.Status, "at generation", c.ObservedGeneration)
	}
	// Output:
	// version 1.2.0 requeue false
	// Available True at generation 1
	// Progressing False at generation 1
	// Degraded False at generation 1
	// Upgradeable True at generation 1
	// Ready True at generation 1
	// Reconciling False at generation 1
	// Stalled False at generation 1
}
