package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/internal/command/cli"
)

func withKubeconfig(file string, args ...string) error {
	var out bytes.Buffer
	code := cli.Run(ctx, append(args, "--kubeconfig", file), nil, &out, &out)
	return fmt.Errorf("exit %d: %s", code, &out)
}

// The issuer hands out a service account's token, which is a JWT that the API server takes.
func TestAContextWithOIDCAndOnlyTheRightToGet(t *testing.T) {
	crd, _ := backup()
	r, name := install(t, crd), fmt.Sprint("reader-", serial.Add(1))
	accounts := coreclient.NewForConfigOrDie(plane.Config).ServiceAccounts("default")
	create := metav1.CreateOptions{}
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, create))
	token := must(accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, create)).Status.Token
	grant(t, "system:serviceaccount:default:"+name,
		"{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}")
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"token_endpoint": "http://%s/token", "access_token": "a", "id_token": %q}`,
			request.Host, token)
	}))
	defer issuer.Close()
	kubeconfig := writeTemp(t, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: stranger,
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}],
contexts: [{name: stranger, context: {cluster: c, user: stranger}}, {name: sso, context: {cluster: c, user: sso}}],
users: [{name: stranger, user: {token: unknown}},
  {name: sso, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, refresh-token: r}}}}]}`,
		plane.Config.Host, base64.StdEncoding.EncodeToString(plane.Config.CAData), issuer.URL))

	files := writeTemp(t, crd+"\n---\n"+strings.ReplaceAll(crd, r.group, "absent."+r.group))
	diff := []string{"diff", "--cluster", "-f", files}
	check(t, refusal(withKubeconfig(kubeconfig, diff...), "exit 2", "Unauthorized"))
	check(t, refusal(withKubeconfig(kubeconfig, append(diff, "--context", "sso")...), "exit 0", "absent."+r.group))
	equal(t, "whether the new token is saved, as kubectl does", true, strings.Contains(read(kubeconfig), token))
	for _, args := range [][]string{
		diff, {"doctor"}, {"dependents"}, {"migrate", r.name}, {"check", "--live", "-f", files}, {"serve"},
		{"conform", "-f", files, "--crd", r.name},
	} {
		check(t, refusal(withKubeconfig(kubeconfig, append(args, "--context", "typo")...), "exit 2", `context "typo"`))
	}
}

// aged returns a continue token as if its list had begun at etcd's first revision. One that was renewed has none.
func aged(token string) string {
	fields := parse(string(must(base64.RawURLEncoding.DecodeString(token))))
	fields["rv"] = min(fields["rv"].(int64), 1)
	return base64.RawURLEncoding.EncodeToString(must(json.Marshal(fields)))
}

func TestAListOutlastsItsContinueToken(t *testing.T) {
	crd, documents := backup("conversion")
	r := serve(t, crd, documents, "v1")
	inParallel(t, 205, 8, func(i int) error {
		_, err := r.tryCreate("v2", fmt.Sprintf("b%03d", i), `{runner: {image: a}}`)
		return err
	})
	check(t, plane.ExpireFirstRevision())

	var expired atomic.Int64
	// This comes between the last page in one version and the same page in the other.
	edit := sync.OnceFunc(func() {
		equal(t, "the errors of the edits", []error{nil, nil},
			[]error{r.tryPatch("v2", "b201", `spec: {runner: {image: b}}`), r.tryDelete("v2", "b202")})
	})
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: must(rest.TransportFor(plane.Config)),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(must(url.Parse(plane.Config.Host)))
			if query := request.Out.URL.Query(); query.Has("continue") {
				query.Set("continue", aged(query.Get("continue")))
				request.Out.URL.RawQuery = query.Encode()
				if strings.Contains(request.In.URL.Path, r.group+"/v1/") {
					edit()
				}
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusGone {
				expired.Add(1)
			}
			return nil
		},
	})
	defer proxy.Close()
	kubeconfig := writeTemp(t, `{apiVersion: v1, kind: Config, current-context: c,
clusters: [{name: c, cluster: {server: "`+proxy.URL+`"}}], contexts: [{name: c, context: {cluster: c}}]}`)
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"check", "--live", "-f", writeTemp(t, documents)}, "205 objects compared, with differences in 0"},
		{[]string{"migrate", r.name, "--page-size=100", "--rate=0", "--settle=0"}, "204 objects stored"},
	} {
		before := expired.Load()
		check(t, refusal(withKubeconfig(kubeconfig, c.args...), c.want))
		equal(t, "whether a token of "+c.args[0]+" has expired", true, expired.Load() > before)
	}
}
