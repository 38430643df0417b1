package doctor

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/cel-go/cel"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	certutil "k8s.io/client-go/util/cert"

	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

const text = "a: {type: string}"

func newPatient(crd string) *patient {
	definition := schematest.Decode[*apiextensionsv1.CustomResourceDefinition](crd)
	return &patient{doctor: &doctor{}, definition: definition, crd: schematest.Parse(crd)}
}

func (p *patient) summary() string {
	var found []string
	for _, f := range p.findings {
		found = append(found, string(f.Severity)+" "+f.Check)
	}
	return strings.Join(found, ", ")
}

func TestVersionsInUseThatDifferNeedAConverter(t *testing.T) {
	unserved := strings.Replace(schematest.CRD(text, ""), "served: true", "served: false", 1)
	for reason, c := range map[string]struct {
		crd, stored, want string
	}{
		"equal versions":          {schematest.CRD(text, text), "v2", ""},
		"both are served":         {schematest.CRD(text, ""), "v2", "error strategy-none"},
		"one is out of use":       {unserved, "v2", ""},
		"one may still be stored": {unserved, "v1", "error strategy-none"},
	} {
		p := newPatient(c.crd)
		p.definition.Status.StoredVersions = []string{c.stored}
		p.examineConversion(t.Context())
		if got := p.summary(); got != c.want {
			t.Errorf("%s: got %q, want %q", reason, got, c.want)
		}
	}
}

func TestWhatObjectsDependOn(t *testing.T) {
	crd := strings.Replace(schematest.CRD(text, text), "served: true", "served: false", 1)
	for reason, c := range map[string]struct {
		objects survey.Survey
		want    string
	}{
		"a manager of a served version": {survey.Survey{Managers: survey.Uses{"v2": {}}}, ""},
		"of one that isn't served":      {survey.Survey{Managers: survey.Uses{"v1": {}}}, "warning managed-fields"},
		"of one that is removed":        {survey.Survey{Managers: survey.Uses{"v0": {}}}, "error managed-fields"},
		"kept values":                   {survey.Survey{Kept: survey.Uses{"v1": {}}}, "note kept-values"},
		"large annotations":             {survey.Survey{Crowded: survey.Tally{Objects: 1}}, "warning annotation-limit"},
	} {
		p := newPatient(crd)
		p.examineUnserved(t.Context(), c.objects.Managers)
		p.examineObjects(&c.objects)
		if got := p.summary(); got != c.want {
			t.Errorf("%s: got %q, want %q", reason, got, c.want)
		}
	}
}

func TestWhichGuardsProtectACRD(t *testing.T) {
	when := func(condition string) doctor {
		env, _ := cel.NewEnv(cel.Variable("request", cel.DynType))
		checked, _ := env.Compile(condition)
		program, err := env.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		return doctor{guards: []guard{{labels.Everything(), []cel.Program{program}}}}
	}
	const unprotected = "warning unprotected"
	for reason, c := range map[string]struct {
		doctor    doctor
		instances int
		want      string
	}{
		"nothing to lose":      {doctor{}, 0, ""},
		"no guard":             {doctor{}, 1, unprotected},
		"unreadable guards":    {doctor{guardsErr: errors.New("forbidden")}, 1, "warning unchecked"},
		"another label":        {doctor{guards: []guard{{selector: labels.Nothing()}}}, 1, unprotected},
		"its name":             {when(`request.name == "ks.example.com"`), 1, ""},
		"another name":         {when(`request.name == "other"`), 1, unprotected},
		"one that may be true": {when(`request.userInfo.username == "a"`), 1, ""},
	} {
		p := newPatient(schematest.CRD(text))
		p.doctor = &c.doctor
		p.examineProtection(survey.Tally{Objects: c.instances})
		if got := p.summary(); got != c.want {
			t.Errorf("%s: got %q, want %q", reason, got, c.want)
		}
	}
}

func TestTheWarningOfAnExpiryGoesByTheLifetime(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		lifetime, left time.Duration
		warns          bool
	}{
		{365 * day, 31 * day, false}, {365 * day, 29 * day, true},
		{40 * day, 11 * day, false}, {40 * day, 9 * day, true},
		{10 * day, 8 * day, false}, {10 * day, 6 * day, true},
	} {
		p := newPatient(schematest.CRD(text))
		end := time.Now().Add(c.left)
		p.examineExpiry("it", end.Add(-c.lifetime), end)
		if (p.findings != nil) != c.warns {
			t.Errorf("with %s left of %s: %v", c.left, c.lifetime, p.findings)
		}
	}
}

func TestWhyACertificateIsNotTrusted(t *testing.T) {
	const host = "a.b.svc"
	bundle, _, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	chain, _ := certutil.ParseCertsPEM(bundle)
	for want, c := range map[string]struct {
		bundle []byte
		served []*x509.Certificate
		host   string
	}{
		"<nil>":                 {bundle, chain, host},
		"not other.b.svc":       {bundle, chain, "other.b.svc"},
		"holds no certificate":  {[]byte("text"), nil, host},
		"the caBundle is empty": {nil, nil, host},
	} {
		err := newPatient(schematest.CRD(text)).examineCertificates(t.Context(), c.bundle, c.served, c.host)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
