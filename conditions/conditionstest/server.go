package conditionstest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/conditions/update"
)

// Server is an in-memory client for one kind of object in one namespace. It fits update.Client
// and reporter.Client, and is safe for concurrent use.
//
// Like the real server it checks the resourceVersion and UID, drops the status on create, stores times in whole seconds,
// and refuses an oversized object and conditions with a zero time or a repeated type. It knows no other part of a schema.
type Server[O update.Object] struct {
	blank    func() O
	resource schema.GroupResource

	mu            sync.Mutex
	objects       map[string]O
	revision      int
	faults        []Fault
	noSubresource bool
	writes        int
}

// NewServer returns an empty server, as in NewServer[configv1.ClusterOperator]().
func NewServer[V any, O interface {
	*V
	update.Object
}]() *Server[O] {
	return &Server[O]{
		blank:    func() O { return new(V) },
		resource: schema.GroupResource{Resource: strings.ToLower(reflect.TypeFor[V]().Name()) + "s"},
		objects:  map[string]O{},
	}
}

// Fault is a way for one UpdateStatus to fail.
type Fault string

const (
	// Conflict is a 409, as if another writer had been first.
	Conflict Fault = "Conflict"
	// Timeout is a 504, and nothing is stored.
	Timeout Fault = "Timeout"
	// LostReply is a 504, although the status is stored.
	LostReply Fault = "LostReply"
)

// Inject makes the next calls of UpdateStatus fail, one for each fault.
func (s *Server[O]) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

// SetStatusSubresource says whether the CRD has a status subresource, as it does at first.
func (s *Server[O]) SetStatusSubresource(present bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noSubresource = !present
}

// StatusWrites counts the calls of UpdateStatus so far, failed ones too.
func (s *Server[O]) StatusWrites() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// Get returns a copy of the object.
func (s *Server[O]) Get(ctx context.Context, name string, _ metav1.GetOptions) (O, error) {
	return s.serve(ctx, func() (O, error) { return s.find(name) })
}

// Create stores a new object, without its status.
func (s *Server[O]) Create(ctx context.Context, obj O, _ metav1.CreateOptions) (O, error) {
	return s.serve(ctx, func() (O, error) {
		switch _, exists := s.objects[obj.GetName()]; {
		case obj.GetName() == "":
			return obj, s.invalid("", field.Required(field.NewPath("metadata", "name"), "name is required"))
		case obj.GetResourceVersion() != "":
			return obj, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
		case exists:
			return obj, apierrors.NewAlreadyExists(s.resource, obj.GetName())
		}
		created, err := s.mergeMain(obj, s.blank())
		if err != nil {
			return obj, err
		}
		created.SetUID(types.UID("uid-" + strconv.Itoa(s.revision+1)))
		created.SetGeneration(1)
		return s.store(created), nil
	})
}

// Update stores all but the status, and raises the generation if more than metadata changed.
func (s *Server[O]) Update(ctx context.Context, obj O, _ metav1.UpdateOptions) (O, error) {
	return s.serve(ctx, func() (O, error) {
		live, err := s.precondition(obj)
		if err != nil {
			return obj, err
		}
		updated, err := s.mergeMain(obj, live)
		if err != nil {
			return obj, err
		}
		updated.SetUID(live.GetUID())
		updated.SetGeneration(live.GetGeneration())
		if !sameBesidesMetadata(live, updated) {
			updated.SetGeneration(live.GetGeneration() + 1)
		}
		return s.store(updated), nil
	})
}

// UpdateStatus stores the status and nothing else.
func (s *Server[O]) UpdateStatus(ctx context.Context, obj O, _ metav1.UpdateOptions) (O, error) {
	return s.serve(ctx, func() (O, error) {
		s.writes++
		var fault Fault
		if len(s.faults) > 0 {
			fault, s.faults = s.faults[0], s.faults[1:]
		}
		timeout := apierrors.NewTimeoutError("injected", 0)
		switch {
		case s.noSubresource:
			return obj, apierrors.NewNotFound(s.resource, obj.GetName())
		case fault == Conflict:
			return obj, apierrors.NewConflict(s.resource, obj.GetName(), errors.New("injected"))
		case fault == Timeout:
			return obj, timeout
		case fault != "" && fault != LostReply:
			return obj, fmt.Errorf("%q is not a fault that can be injected", fault)
		}
		live, err := s.precondition(obj)
		if err != nil {
			return obj, err
		}
		updated, err := s.merge(live, obj)
		if err != nil {
			return obj, err
		}
		if updated = s.store(updated); fault == LostReply {
			return obj, timeout
		}
		return updated, nil
	})
}

// Delete removes the object at once.
func (s *Server[O]) Delete(ctx context.Context, name string, _ metav1.DeleteOptions) error {
	_, err := s.serve(ctx, func() (O, error) {
		live, err := s.find(name)
		delete(s.objects, name)
		return live, err
	})
	return err
}

// serve runs one request. With an error it returns an empty object, as generated clientsets do.
func (s *Server[O]) serve(ctx context.Context, request func() (O, error)) (O, error) {
	if err := ctx.Err(); err != nil {
		return s.blank(), err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	obj, err := request()
	if err != nil {
		return s.blank(), err
	}
	copied, _ := obj.DeepCopyObject().(O)
	return copied, nil
}

// etcdLimit is etcd's default for a request.
const etcdLimit = 1536 << 10

// fields is an object's JSON by top-level field.
type fields map[string]json.RawMessage

func (s *Server[O]) find(name string) (O, error) {
	live, exists := s.objects[name]
	if !exists {
		return live, apierrors.NewNotFound(s.resource, name)
	}
	return live, nil
}

// precondition returns the live object if obj is an edit of it.
func (s *Server[O]) precondition(obj O) (O, error) {
	live, err := s.find(obj.GetName())
	switch version := obj.GetResourceVersion(); {
	case err != nil:
		return live, err
	case obj.GetUID() != "" && obj.GetUID() != live.GetUID():
		return live, apierrors.NewConflict(s.resource, obj.GetName(), errors.New("the UID is that of an earlier object"))
	case version == "" || version == "0":
		return live, s.invalid(obj.GetName(), field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	case version != live.GetResourceVersion():
		return live, apierrors.NewConflict(s.resource, obj.GetName(), errors.New("the object has been modified"))
	}
	return live, nil
}

// mergeMain is a write to the main resource, which keeps the old status if there is a subresource.
func (s *Server[O]) mergeMain(obj, old O) (O, error) {
	if s.noSubresource {
		return s.merge(obj, obj)
	}
	return s.merge(obj, old)
}

// merge returns body with the status of statusFrom, as it would come back from storage.
func (s *Server[O]) merge(body, statusFrom O) (O, error) {
	merged := s.blank()
	var whole, donor fields
	if err := errors.Join(convert(body, &whole), convert(statusFrom, &donor)); err != nil {
		return merged, err
	}
	delete(whole, "status")
	if status, ok := donor["status"]; ok {
		if err := s.validate(body.GetName(), status); err != nil {
			return merged, err
		}
		var sorted any // the server sorts keys
		if err := convert(status, &sorted); err != nil {
			return merged, err
		}
		whole["status"], _ = json.Marshal(sorted)
	}
	encoded, err := json.Marshal(whole)
	if err != nil {
		return merged, err
	}
	if len(encoded) > etcdLimit {
		return merged, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: "etcdserver: request is too large",
		}}
	}
	return merged, json.Unmarshal(encoded, merged)
}

func (s *Server[O]) validate(name string, status json.RawMessage) error {
	var parsed struct {
		Conditions []struct {
			Type               string          `json:"type"`
			LastTransitionTime json.RawMessage `json:"lastTransitionTime"`
		} `json:"conditions"`
	}
	if err := json.Unmarshal(status, &parsed); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	seen := map[string]bool{}
	for i, c := range parsed.Conditions {
		path := field.NewPath("status", "conditions").Index(i)
		if string(c.LastTransitionTime) == "null" {
			return s.invalid(name, field.Required(path.Child("lastTransitionTime"), ""))
		}
		if seen[c.Type] {
			return s.invalid(name, field.Duplicate(path, c.Type))
		}
		seen[c.Type] = true
	}
	return nil
}

func (s *Server[O]) invalid(name string, cause *field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: s.resource.Resource}, name, field.ErrorList{cause})
}

// store gives the object a new resourceVersion, unless nothing changed.
func (s *Server[O]) store(obj O) O {
	if live, exists := s.objects[obj.GetName()]; !exists || !reflect.DeepEqual(live, obj) {
		s.revision++
		obj.SetResourceVersion(strconv.Itoa(s.revision))
		s.objects[obj.GetName()] = obj
	}
	return obj
}

func sameBesidesMetadata[O update.Object](a, b O) bool {
	var first, second fields
	err := errors.Join(convert(a, &first), convert(b, &second))
	delete(first, "metadata")
	delete(second, "metadata")
	return err == nil && reflect.DeepEqual(first, second)
}
