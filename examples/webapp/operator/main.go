// Operator runs the WebApp operator against the cluster of your kubeconfig, which must have the CRD.
package main

import (
	"flag"
	"log"
	"os"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/steadystate/steadystate/examples/webapp"
)

func main() {
	metricsAddress := flag.String("metrics-bind-address", "127.0.0.1:8080", "where to serve metrics, or 0 for nowhere")
	namespace := flag.String("namespace", "default", "the operator's own namespace, which has OLM's OperatorCondition")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(*metricsAddress, *namespace); err != nil {
		log.Fatal(err)
	}
}

func run(metricsAddress, namespace string) error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: webapp.NewScheme(), Metrics: metricsserver.Options{BindAddress: metricsAddress}})
	if err != nil {
		return err
	}
	if err := (&webapp.Reconciler{}).SetupWithManager(mgr); err != nil {
		return err
	}
	if name := os.Getenv("OPERATOR_CONDITION_NAME"); name != "" {
		if err := webapp.ReportToOLM(mgr, client.ObjectKey{Namespace: namespace, Name: name}); err != nil {
			return err
		}
	}
	metrics.Registry.MustRegister(webapp.Metrics{Reader: mgr.GetClient()})
	return mgr.Start(ctrl.SetupSignalHandler())
}
