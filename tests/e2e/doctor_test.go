package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// Field report: kubernetes 101078.
func TestDoctorNamesWhatIsWrongWithAConverter(t *testing.T) {
	crd, documents := backup("conversion", "protection")
	r := install(t, crd)
	r.ferry, _ = startByHand(t, documents)
	r.awaitConversion("v1")
	r.create("v1", "a", `{legacyFlags: [f]}`)
	says := func(parts ...string) {
		t.Helper()
		eventually(t, func() error { return refusal(inCluster("doctor", "*."+r.group, "--timeout=3s"), parts...) })
	}
	says("exit 0", "values of v1 are in the annotations of", ": spec.legacyFlags", "0 errors, 0 warnings")
	offset := len(read(plane.AuditLog))
	says("exit 0")
	equal(t, "whether it wrote", false, strings.Contains(read(plane.AuditLog)[offset:], r.group))
	r.patch("v2", "a", `metadata: {annotations: {big: `+strings.Repeat("x", 200<<10)+`}}`)
	says("exit 1", "near the limit")

	check(t, r.ferry.Stop())
	says("exit 1", r.name+": its converter at 127.0.0.1 doesn't answer", "garbage collector")
	r.ferry.Args = append(r.ferry.Args, "--register=false")
	check(t, r.ferry.Start())
	other, _, err := certutil.GenerateSelfSignedCertKeyWithOptions(certutil.SelfSignedCertKeyOptions{
		Host: "other", MaxAge: 48 * time.Hour,
	})
	check(t, err)
	r.patchCRD(`spec: {conversion: {webhook: {clientConfig: {caBundle: ` +
		base64.StdEncoding.EncodeToString(other) + `}}}}`)
	says("exit 1", "can't trust its converter", "the last CA in its caBundle expires at")
}

func TestDoctorFindsAMissingServiceOfATypeWithNoObjects(t *testing.T) {
	crd, _ := backup()
	r := install(t, crd)
	ca, _, err := certutil.GenerateSelfSignedCertKey("ca", nil, nil)
	r.patchCRD(
		fmt.Sprintf(
			`spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], `+
				`clientConfig: {caBundle: %s, service: {namespace: default, name: gone}}}}}`,
			base64.StdEncoding.EncodeToString(must(ca, err))))
	check(t, refusal(inCluster("doctor", r.name), "exit 1", "gone.default.svc", "its Service doesn't exist"))
}
