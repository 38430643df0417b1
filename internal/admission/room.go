package admission

import (
	"context"
	"fmt"

	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/reference"
	"github.com/crdferry/ferry/schemas"
)

// lacksRoom returns why a write would lose kept values for lack of room, or "".
func (r *request) lacksRoom(ctx context.Context) string {
	complete := r.old.MarkedFor()
	if complete != nil && !r.markerWasCopied(ctx, complete) {
		return fmt.Sprintf("%s can't show all of this object within the 256 KiB of annotations, "+
			"so this write would lose the rest: write it through %s", r.old.Version.Name, complete.Name)
	}
	if views.BringsOwnMarker(r.object, r.old) {
		return fmt.Sprintf("this was read through a version that couldn't show all of it within the 256 KiB of "+
			"annotations: read it through %s, or to go without the rest, remove the annotation %s",
			r.object.MarkedFor().Name, kept.OverflowMarker)
	}
	object := r.object.Unmarked()
	if !object.Overflows(r.resource.CRD.Storage()) {
		return ""
	}
	err := r.resource.Converter.CheckWrite(object.JSON())
	if err != nil {
		return err.Error()
	}
	return ""
}

// markerWasCopied tells a marker that was stored with the object, while admission wasn't called, from that of an
// object which is still stored in an earlier storage version. Conversion itself drops one for the version stored.
func (r *request) markerWasCopied(ctx context.Context, named *schemas.Version) bool {
	if named == r.resource.CRD.Storage() {
		return false
	}
	ref := r.ref()
	ref.Resource.Version = named.Name
	whole, _ := reference.Name{Ref: ref}.Get(ctx, current{r.lookups}) // what can't be read counts as incomplete
	if whole == nil {
		return false
	}
	there, err := r.old.In(named)
	return err == nil && !there.With(whole).Overflows(r.old.Version)
}

// droppedMarker warns of a create whose marker is taken for a parent's.
func (r *request) droppedMarker() []string {
	if r.old != nil || r.object.MarkedFor() == nil || views.BringsOwnMarker(r.object, nil) {
		return nil
	}
	return []string{"the overflow marker is dropped: if this is a copy of an object of this type, " +
		"it lacks values that only " + r.object.MarkedFor().Name + " showed"}
}
