package conditionstest

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/conditions/update"
)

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
