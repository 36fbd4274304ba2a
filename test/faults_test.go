package test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/steadystate/steadystate/conditions/update"
)

var operatorKind = configv1.GroupVersion.WithKind("ClusterOperator")

// together runs a subtest for each case, all at once. They mostly sleep, so t.Parallel's limit would waste time.
func together[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	var wg sync.WaitGroup
	for name, c := range cases {
		wg.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	wg.Wait()
}

func within(t *testing.T, timeout time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return ctx
}

// passingFaults end by themselves, and no caller should hear of them.
func passingFaults() map[string]fault {
	faults := map[string]fault{
		"429 with Retry-After":           throttle(time.Second).once(),
		"a read is reset in the middle":  halfReply(reset).once(),
		"a write is reset in the middle": halfReply(reset).once().onWrites(),
		"a write is reset unanswered":    fault(reset).once().onWrites(),
		"a read hangs":                   fault(hang).once(),
		"a write hangs":                  fault(hang).once().onWrites(),
		"a write hangs in the middle":    halfReply(hang).once().onWrites(),
	}
	for _, code := range []int{401, 403, 404, 429, 503} {
		faults[strconv.Itoa(code)] = refuse(code).once()
		faults[strconv.Itoa(code)+" on a write"] = refuse(code).once().onWrites()
	}
	return faults
}

func TestTheWriterOutlastsFaults(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	together(t, passingFaults(), func(t *testing.T, f fault) {
		p, name := newProxy(t, c.config), c.newOperator(t)
		p.inject(f)
		result, err := update.Status(within(t, patience), operators(p.config), name, say("Mine", "stored"))
		require.NoError(t, err)
		assert.True(t, result.Written)
		assert.Equal(t, c.status(t, name), result.Object.Status)
		assert.Len(t, result.Object.Status.Conditions, 1)
		assert.Greater(t, p.requests.Load(), int64(2), "the fault struck")
		assert.Less(t, p.requests.Load(), int64(50), "it backs off")
	})
}

func TestTheWriterNamesAFaultThatLasts(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	type verdict struct {
		fault fault
		want  error
	}
	together(t, map[string]verdict{
		"401":           {refuse(401), update.ErrUnauthorized},
		"403":           {refuse(403), update.ErrForbidden},
		"404":           {refuse(404), update.ErrNoCRD},
		"404 on writes": {refuse(404).onWrites(), update.ErrNoStatusSubresource},
	}, func(t *testing.T, v verdict) {
		p, name := newProxy(t, c.config), c.newOperator(t)
		p.inject(v.fault)
		_, err := update.Status(within(t, patience), operators(p.config), name, say("Mine", ""))
		require.ErrorIs(t, err, v.want)
		require.NotErrorIs(t, err, context.DeadlineExceeded)
		assert.LessOrEqual(t, p.requests.Load(), int64(12))
	})
}

// patientClient has update.Transport installed, as its comment advises.
func patientClient(config *rest.Config) (*configclient.ConfigV1Client, error) {
	config = rest.CopyConfig(config)
	config.Wrap(update.Transport)
	return configclient.NewForConfig(config)
}

func TestRetryAfterThroughAClientset(t *testing.T) {
	c := realCluster(t)
	p, name := newProxy(t, c.config), c.newOperator(t)
	p.inject(throttle(time.Hour))
	clientset, err := patientClient(p.config)
	require.NoError(t, err)
	w := update.NewWriter(clientset.ClusterOperators(), name)
	throttled := func() bool {
		_, err := w.Update(within(t, time.Second), say("Mine", ""))
		return apierrors.IsTooManyRequests(err)
	}
	require.Eventually(t, throttled, patience, time.Millisecond)
	p.inject(nil)
	assert.True(t, throttled(), "the next caller waits out the same hour")
}

func TestARealAdmissionRefusal(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	name := c.newOperator(t)
	rule := admissionv1.NamedRuleWithOperations{ResourceNames: []string{name}}
	rule.Operations = []admissionv1.OperationType{admissionv1.Update}
	rule.Rule = admissionv1.Rule{APIGroups: []string{operatorKind.Group}, APIVersions: []string{"*"}, Resources: []string{"clusteroperators/status"}}
	require.NoError(t, c.client.Create(t.Context(), &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{rule}},
			Validations:      []admissionv1.Validation{{Expression: "false", Message: "frozen"}},
		},
	}))
	require.NoError(t, c.client.Create(t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}))
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		_, err := update.Status(t.Context(), operators(c.config), name, say("Mine", time.Now().String()))
		require.ErrorIs(collect, err, update.ErrForbidden)
		assert.Regexp(collect, "admission control refuses.*frozen", err.Error())
		assert.NotContains(collect, err.Error(), "apiGroups")
	}, patience, 200*time.Millisecond)
}
