package convert

import (
	"strings"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// awaitsStatus reports whether an annotation must be carried along unread, as its object has no status yet.
// A restore creates an object first and writes its status later, in a write that can't change annotations.
func awaitsStatus(name string, object *rawjson.Value, version *schemas.Version) bool {
	if !version.Status || !strings.HasPrefix(name, v1alpha1.AwaitingStatusPrefix) {
		return false
	}
	status := object.Get("status")
	if status == nil {
		return true
	}
	decoded, err := decode(status)
	return err == nil && jsondiff.Equal(decoded, version.WithDefaults(map[string]any{})["status"])
}
