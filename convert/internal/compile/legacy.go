package compile

import (
	"fmt"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/kept"
)

func (c *compiler) compileLegacy(doc v1alpha1.Legacy, up, down *plan.Hop, at *validation.Path) {
	c.limits.Add(at, "until an object is written through "+doc.Version+
		", its hidden values are one unit to apply, and admission doesn't check them", "")
	l := &plan.Legacy{
		Writer:     up,
		Annotation: append(slices.Clip(plan.AnnotationsPath), doc.Annotation),
		Seal:       append(slices.Clip(plan.AnnotationsPath), kept.SealName(doc.Annotation)),
	}
	switch {
	case !isUsersName(doc.Annotation):
		c.problems.Add(at.Child("annotation"),
			fmt.Sprintf("%q can't be the name of a webhook's annotation", doc.Annotation),
			"write it like example.com/conversion-data")
		return
	case doc.Version == down.From.Version.Name:
		l.Writer = down
	case doc.Version != up.From.Version.Name:
		c.problems.Add(at.Child("version"), "the copy must be of one of the step's versions",
			fmt.Sprintf("use %s or %s", up.From.Version.Name, up.To.Version.Name))
		return
	}
	if doc.Path != "" {
		path, node := l.Writer.From.Version.Resolve(doc.Path, at.Child("path"), &c.problems)
		if node == nil {
			return
		}
		if path.HasEach() || plan.IsResourceField(path[0].Name) {
			c.problems.Add(at.Child("path"), "the copy is of one value outside metadata", "name a field such as spec")
			return
		}
		l.Path = namesOf(path)
	}
	up.Legacy, down.Legacy = l, l
}
