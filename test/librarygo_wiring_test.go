package test

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// runStatus is all that a library-go operator adds. The manual shows it, and the tests run it.
func runStatus(
	ctx context.Context, config reporter.Config, client reporter.Client, release string,
	related []configv1.ObjectReference, operator v1helpers.OperatorClient,
	versions status.VersionGetter, inertia status.Inertia, recorder events.Recorder,
) error {
	operands := map[string]string{"operator": release, "oauth-openshift": release + "_openshift"}
	source := operatorstatus.Source{Operands: operands, Inertia: inertia}
	config.Policy = source.Policy(release)
	config.Policy.RelatedObjects = related
	r, err := reporter.New(client, config)
	if err != nil {
		return err
	}
	sync := func(context.Context, factory.SyncContext) error {
		spec, state, _, err := operator.GetOperatorState()
		return errors.Join(err, r.Report(source.Report(spec, state, versions.GetVersions())))
	}
	go factory.New().WithInformers(operator.Informer()).ResyncSchedule("@every 5s").
		WithSync(sync).ToController("SteadyState", recorder).Run(ctx, 1)
	return r.Start(ctx)
}

func shadowConfig(name string) reporter.Config {
	return reporter.Config{Name: name, Shadow: func(differences []conditions.Change) {
		log.Printf("steadystate differs from the live status in %d ways: %v", len(differences), differences)
	}}
}

func adjustPolicy(policy *conditions.Policy) {
	policy.Delays.Stall = 2 * time.Hour // re-encrypting a large cluster takes long
	policy.Sources = append(policy.Sources, "pruner")
}

func TestAnAdjustedPolicyStillTakesTheResourcesReport(t *testing.T) {
	source := operatorstatus.Source{}
	policy := source.Policy("1")
	adjustPolicy(&policy)
	assert.Equal(t, []string{"operator-resource", "pruner"}, policy.Sources)
	assert.NoError(t, policy.Validate(source.Report(nil, nil, nil), conditions.Report{Source: "pruner"}))
}

func TestTheWiringHasAtMost15Lines(t *testing.T) {
	const path = "librarygo_wiring_test.go"
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, 0)
	require.NoError(t, err)
	code, err := os.ReadFile(path)
	require.NoError(t, err)
	manual, err := os.ReadFile("../docs/library-go.md")
	require.NoError(t, err)

	var body string
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == "runStatus" {
			body = strings.TrimSpace(string(code[files.Position(f.Body.Lbrace).Offset+1 : files.Position(f.Body.Rbrace).Offset]))
		}
	}
	require.NotEmpty(t, body)
	assert.LessOrEqual(t, len(strings.Split(body, "\n")), 15)
	assert.Contains(t, string(manual), body)
}
