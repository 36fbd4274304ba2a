package webapp

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

var demo = flag.Bool("demo", false, "print the demonstration, as make webapp does")

// The demonstration shows what kubectl says of a WebApp as it is installed, paused, given an invalid spec and deleted.
func TestTheDemonstration(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	(&rig{t: t, namespace: metav1.NamespaceDefault}).start(patient)
	shown := io.Discard
	if *demo {
		shown = os.Stdout
	}
	require.NoError(t, show(t.Context(), io.MultiWriter(&out, shown)), out.String())

	words := strings.Join(strings.Fields(out.String()), " ")
	for _, row := range []string{
		"NAME WANTED RUNNING READY STALLED REASON MESSAGE",
		"shop 1.0 False False SecretMissing",
		"shop 1.0 1.0 True False AsExpected",
		"shop 1.1 1.0 False False Paused",
		"shop 9.9 1.0 False True UnknownVersion",
		"shop 9.9 1.0 False False Deleting",
		"Normal AsExpected Ready=True",
		"Warning UnknownVersion Ready=False",
	} {
		assert.Contains(t, words, row)
	}
}

func named(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}
}

// show takes the steps. After each it waits until Ready says so in its reason or message, and runs kubectl.
func show(ctx context.Context, out io.Writer) error {
	app := &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "shop"}, Spec: Spec{Version: "1.0", SecretName: "password"}}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Spec.SecretName}}
	edit := func(spec string) error {
		return server.Client.Patch(ctx, app, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
	}
	kubectl := func(args ...string) error {
		command := server.Kubectl(ctx, args...)
		command.Stdout, command.Stderr = out, out
		return command.Run()
	}
	steps := []struct {
		title, says string
		take        func() error
	}{
		{"A WebApp is created before its Secret.", "SecretMissing", func() error { return server.Client.Create(ctx, app) }},
		{"The Secret comes, and the database starts.", "statefulset/shop-database", func() error { return server.Client.Create(ctx, secret) }},
		{"The database is up, and the migration runs.", "job/shop-migrate-1.0", func() error {
			return setStatus(ctx, server, named("shop-database"), 1, conditionstest.Healthy[appsv1.StatefulSet])
		}},
		{"The migration is done, and the web servers are up.", "AsExpected", func() error {
			return errors.Join(
				setStatus(ctx, server, named("shop-migrate-1.0"), 1, conditionstest.Healthy[batchv1.Job]),
				setStatus(ctx, server, named("shop-web"), 1, conditionstest.Healthy[appsv1.Deployment]))
		}},
		{"It is paused, and asks for 1.1.", "Paused", func() error { return edit(`{"paused":true,"version":"1.1"}`) }},
		{"It asks for a version that does not exist.", "UnknownVersion", func() error { return edit(`{"paused":false,"version":"9.9"}`) }},
		{"It is deleted, and its finalizer stops the web servers.", "Deleting", func() error { return server.Client.Delete(ctx, app) }},
	}
	for _, step := range steps {
		if _, err := fmt.Fprintf(out, "# %s\n", step.title); err != nil {
			return err
		}
		if err := step.take(); err != nil {
			return err
		}
		_, err := awaitObject(ctx, server, named(app.Name), func(app *WebApp) bool {
			ready := meta.FindStatusCondition(app.Status.Conditions, "Ready")
			return ready != nil && strings.Contains(ready.Reason+" "+ready.Message, step.says)
		})
		if err := errors.Join(err, kubectl("get", "webapps", "-o", "wide")); err != nil {
			return err
		}
	}

	if _, err := fmt.Fprintln(out, "# They have stopped, and it is gone. These were its events."); err != nil {
		return err
	}
	return errors.Join(
		setStatus(ctx, server, named("shop-web"), 2, conditionstest.Healthy[appsv1.Deployment]),
		kubectl("wait", "--for=delete", "webapp/shop"),
		kubectl("get", "events", "-o", "custom-columns=TYPE:.type,REASON:.reason,MESSAGE:.message"))
}
