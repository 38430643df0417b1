package main

const sample = example + "/samples/nightly.yaml"

var install = []step{
	{
		title: "Install a CRD with two versions",
		args:  []string{"apply", "-f", example + "/crd.yaml"},
		shows: []string{"created"},
	},
	{
		args:  []string{"wait", "--for=condition=Established", "crd/backups.example.com"},
		shows: []string{"condition met"},
	},
}

var installFerry = []step{
	{
		title: "Install Ferry's CRDs",
		args:  []string{"apply", "--server-side", "-f", "manifests/chart/files/crds.yaml"},
		shows: []string{"applied"},
	},
	{args: []string{"wait", "--for=condition=Established", "crd", "--all"}, shows: []string{"condition met"}},
}

// takesEffect are dry runs that pass once the API server has loaded the conversion and both webhook configurations.
var takesEffect = []step{
	{
		args:  []string{"create", "--dry-run=server", "-f", sample, "-o", "yaml"},
		shows: []string{"retentionDays: 7", "timeout: 90s"},
	},
	{
		args:  []string{"create", "--dry-run=server", "-f", example + "/samples/refused.yaml"},
		fails: true,
		shows: []string{"a year at most"},
	},
}

var tour = []step{
	{
		title: "Write a Backup in v1",
		args:  []string{"create", "-f", sample, "-o", "yaml"},
		shows: []string{"legacyFlags"},
	},
	{
		title: "Read it in v2: legacyFlags has no place there, and waits in an annotation",
		args:  []string{"get", "backups.v2.example.com", "nightly", "-o", "yaml"},
		shows: []string{"timeoutSeconds: 90", "strategy: Incremental", "kept.crdferry.io/v1.legacyFlags"},
	},
	{
		title: "Edit it in v2",
		args: []string{
			"patch", "backups.v2.example.com", "nightly", "--type=merge", "-p", `{"spec":{"timeoutSeconds":600}}`,
		},
		shows: []string{"patched"},
	},
	{
		title: "Read it in v1: the edit is there, and the hidden field has survived",
		args: []string{
			"get", "backups.v1.example.com", "nightly", "-o",
			`jsonpath=timeout: {.spec.timeout}, legacyFlags: {.spec.legacyFlags}`,
		},
		shows: []string{"600s", "--one-file-system"},
	},
	{
		title: "The Policy, written for v2, gave the write in v1 a default",
		args: []string{
			"get", "backups.v1.example.com", "nightly", "-o", "jsonpath=retentionDays: {.spec.retentionDays}",
		},
		shows: []string{"retentionDays: 7"},
	},
	{
		title: "It refuses bad values, all at once",
		args:  []string{"create", "-f", example + "/samples/refused.yaml"},
		fails: true, shows: []string{"a year at most", "absolute path"},
	},
	{
		title: "The Protection refuses to delete the CRD while a Backup exists",
		args:  []string{"delete", "crd", "backups.example.com"},
		fails: true, shows: []string{"1 instance (default/nightly)"},
	},
}
