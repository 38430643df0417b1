package ferry_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/crdferry/ferry"
)

func ExampleFerry_Register() {
	f, err := ferry.Load(os.DirFS("examples/external-controller"), ferry.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	server := webhook.NewServer(webhook.Options{}) // or a manager's GetWebhookServer()
	f.Register(server)

	_, path := server.WebhookMux().Handler(httptest.NewRequest(http.MethodPost, "/convert", nil))
	fmt.Println(path)
	// Output: /convert
}

func ExampleFerry_Admit() {
	f, err := ferry.Load(os.DirFS("examples/external-controller"), ferry.Options{})
	if err != nil {
		log.Fatal(err)
	}
	workload := func(spec string) []byte {
		return []byte(
			`{"apiVersion":"apps.example.com/v1","kind":"Workload","metadata":{"name":"shop"},"spec":` + spec + `}`)
	}
	created, err := f.Admit(context.Background(), ferry.Write{Object: workload(`{"replicas":3}`)})
	if err != nil {
		log.Fatal(err)
	}
	stored, err := json.MarshalIndent(json.RawMessage(created.Object), "", "  ")
	fmt.Println(string(stored), err)

	_, err = f.Admit(context.Background(), ferry.Write{
		Old: created.Object, Object: workload(`{"managedBy":"me","strategy":{"type":"External"}}`),
	})
	fmt.Println(err)
	// Output:
	// {
	//   "apiVersion": "apps.example.com/v1",
	//   "kind": "Workload",
	//   "metadata": {
	//     "name": "shop"
	//   },
	//   "spec": {
	//     "managedBy": "apps.example.com/built-in",
	//     "replicas": 3
	//   }
	// } <nil>
	// spec.managedBy: Invalid value: "me": the field is immutable
}
