package convert

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// engineRevision rises whenever the same rules come to give another result for some object.
const engineRevision = 3

// Digest returns 16 hexadecimal digits that change with the steps, and with a release of Ferry that converts
// differently. It doesn't cover the CRD's schemas, or the code of a Func.
func Digest(steps []v1alpha1.Step) string {
	text, _ := json.Marshal(append([]v1alpha1.Step{}, steps...)) // steps that were decoded always encode
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(text, " %d", engineRevision)))
}
