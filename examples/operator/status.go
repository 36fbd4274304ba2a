package main

import (
	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// addReporter is all the wiring that status reporting needs.
func addReporter(mgr ctrl.Manager, s settings) (*reporter.Reporter, error) {
	status, err := reporter.New(configclient.NewForConfigOrDie(mgr.GetConfig()).ClusterOperators(), reporter.Config{
		Name: operatorName, Poll: s.poll, OnChange: announce(mgr),
		Policy: conditions.Policy{
			Release: s.release, Sources: []string{operandName, importsName},
			Delays: conditions.Delays{Degraded: s.degradedDelay}, RelatedObjects: relatedObjects(s),
		},
	})
	if err != nil {
		return nil, err
	}
	return status, mgr.Add(status)
}

// relatedObjects is what must-gather collects. The ClusterOperator's manifest lists the same.
func relatedObjects(s settings) []configv1.ObjectReference {
	return []configv1.ObjectReference{
		{Resource: "namespaces", Name: s.namespace},
		{Group: "image.openshift.io", Resource: "imagestreams", Namespace: s.namespace},
	}
}

// announce logs each stored change and records it as an event.
func announce(mgr ctrl.Manager) func(*configv1.ClusterOperator, []conditions.Change) {
	events := mgr.GetEventRecorder(operatorName + "-operator")
	return func(co *configv1.ClusterOperator, changes []conditions.Change) {
		for _, change := range changes {
			ctrl.Log.Info("status changed", "change", change.String())
			// The action keeps the events of one write apart. A note may have 1,024 bytes.
			events.Eventf(co, nil, corev1.EventTypeNormal, "StatusChanged", "Report "+string(change.Condition)+change.Operand, "%.250s", change)
		}
	}
}
