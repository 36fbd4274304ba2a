package test

import (
	"context"
	"errors"
	"log"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configv1informers "github.com/openshift/client-go/config/informers/externalversions/config/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1informers "k8s.io/client-go/informers/apps/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/versioning"
)

type statusInputs struct {
	// What you give library-go's status controller.
	name        string
	related     []configv1.ObjectReference
	moreRelated status.RelatedObjectsFunc // may be nil
	client      reporter.Client           // the config clientset's ClusterOperators()
	live        configv1informers.ClusterOperatorInformer
	operator    v1helpers.OperatorClient
	versions    status.VersionGetter
	recorder    events.Recorder

	// What proves the release: an Operand for each Deployment, with its name and its new image.
	release, namespace string
	operands           []versioning.Operand
	deployments        appsv1informers.DeploymentInformer

	source operatorstatus.Source     // may be empty
	shadow func([]conditions.Change) // nil, except beside library-go's status controller
}

func newStatusController(in statusInputs) (factory.Controller, error) {
	awaited := map[string]string{"operator": in.release}
	maps.Copy(awaited, in.source.Operands)
	in.source.Operands = awaited
	policy := in.source.Policy(in.release)
	policy.RelatedObjects = in.related
	r, err := reporter.New(in.client, reporter.Config{
		Name: in.name, Policy: policy, Poll: conditions.Never, OnChange: in.record, Shadow: in.shadow,
	})
	if err != nil {
		return nil, err
	}
	sync := func(context.Context, factory.SyncContext) error {
		live, _ := in.live.Lister().Get(in.name) // a lister fails only for a missing object
		r.Observe(live)
		report, err := in.report(live)
		return errors.Join(err, r.Report(report))
	}
	return factory.New().WithSync(sync).
		WithInformers(in.operator.Informer(), in.live.Informer(), in.deployments.Informer()).
		ResyncSchedule("@every 5s"). // versions has no informer
		WithPostStartHooks(func(ctx context.Context, _ factory.SyncContext) error { return r.Start(ctx) }).
		ToController("SteadyState", in.recorder), nil
}

func (in statusInputs) report(live *configv1.ClusterOperator) (conditions.Report, error) {
	source := in.source
	for _, operand := range in.operands {
		deployment, _ := in.deployments.Lister().Deployments(in.namespace).Get(operand.Name)
		source.Workloads = append(source.Workloads, operand.Deployment(deployment))
	}
	spec, state, _, err := in.operator.GetOperatorState()
	report := source.Report(spec, state, in.versions.GetVersions())
	if in.moreRelated != nil {
		known, related := in.moreRelated()
		if !known && live != nil {
			related = live.Status.RelatedObjects
		}
		report.RelatedObjects = related
	}
	return report, err
}

func (in statusInputs) record(_ *configv1.ClusterOperator, changes []conditions.Change) {
	for _, c := range changes {
		if c.Operand != "" {
			in.recorder.Eventf("OperatorVersionChanged", "clusteroperator/%s version %q changed from %q to %q", in.name, c.Operand, c.From, c.To)
		} else {
			in.recorder.Eventf("OperatorStatusChanged", "Status for clusteroperator/%s changed: %s", in.name, c)
		}
	}
}

func logDifferences(differences []conditions.Change) {
	log.Printf("steadystate differs from the live status in %d ways: %v", len(differences), differences)
}

func adjust(oldNodes func() int) func(operatorv1.OperatorCondition, *conditions.Report) {
	return func(c operatorv1.OperatorCondition, part *conditions.Report) {
		switch c.Type {
		case "NodeInstallerProgressing":
			part.Remaining = oldNodes() // each node that is done starts the 45 minutes again
		case "APIServicesAvailable":
			part.Delays.Unavailable = 5 * time.Minute
		case "CustomRouteDegraded":
			part.Role = conditions.Informational
		}
	}
}

// The declarations above are for users to copy, so what the manual shows must be what the tests run.
func TestTheManualShowsTheWiringThatIsTested(t *testing.T) {
	code, err := os.ReadFile("librarygo_wiring_test.go")
	require.NoError(t, err)
	manual, err := os.ReadFile("../docs/library-go.md")
	require.NoError(t, err)

	_, wiring, _ := strings.Cut(string(code), "\n)\n\n")
	wiring, _, _ = strings.Cut(wiring, "// The declarations above")
	declarations := strings.Split(strings.TrimSuffix(wiring, "\n}\n\n"), "\n}\n\n")
	require.Greater(t, len(declarations), 3)
	for _, declaration := range declarations {
		assert.True(t, strings.Contains(string(manual), declaration), "the manual lacks:\n%s", declaration)
	}
}
