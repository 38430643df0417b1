// Package migrate moves the stored objects of a CRD to its storage version, so that the others can be removed.
package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// Options say what to migrate, and how fast.
type Options struct {
	CRD string
	// Retire are the versions that will be removed. By default they are the older ones, and those that were stored.
	Retire []string
	// Through is the version to write through, or empty for the storage version.
	Through string
	// Conversion is nil to take the cluster's, if it has one.
	Conversion *v1alpha1.Conversion
	DryRun     bool
	// Rate is in writes a second, where 0 is no limit.
	Rate     float64
	PageSize int64
	// Settle is how long after a change of the CRD a write may still be stored in the version before.
	Settle   time.Duration
	Say      func(format string, args ...any)
	Progress func(done, total int, last bool)
}

// Result is what was done, and what stands in the way of removing each version.
type Result struct {
	CRD            string   `json:"crd"`
	DryRun         bool     `json:"dryRun"`
	Storage        string   `json:"storageVersion"`
	StoredVersions []string `json:"storedVersions"`
	// Rewritten counts the objects of earlier runs too, or in a dry run those that would be.
	Rewritten int          `json:"rewritten"`
	Failures  []string     `json:"failures"`
	Retiring  []Retirement `json:"retiring"`
}

// Retirement is the state of a version that goes.
type Retirement struct {
	Version   string `json:"version"`
	Removable bool   `json:"removable"`
	// Managers still name it, and Kept are values that no other version shows.
	Managers *survey.Use `json:"managers,omitempty"`
	Kept     *survey.Use `json:"kept,omitempty"`
	// Unshown are the counterparts that still lack a kept value. Unchecked are
	// the kept values of which, for want of the rules, that can't be told.
	Unshown   *survey.Use `json:"unshown,omitempty"`
	Unchecked *survey.Use `json:"unchecked,omitempty"`
}

type migration struct {
	Options
	crds     crdclient.CustomResourceDefinitionInterface
	objects  dynamic.Interface
	metadata metadata.Interface
	limiter  *rate.Limiter

	definition *apiextensionsv1.CustomResourceDefinition
	crd        *schemas.CRD
	resource   schema.GroupVersionResource
	converter  *convert.Converter // nil for none
	keepingAll *convert.Converter
	retiring   []string
}

const (
	fieldManager         = views.Migrator
	checkpointAnnotation = v1alpha1.Group + "/migration"
)

// checkpoint is where a run stopped.
// It holds for one generation of the CRD, as the storage version may have changed and changed back.
type checkpoint struct {
	Generation int64    `json:"generation"`
	Retiring   []string `json:"retiring"`
	Through    string   `json:"through"`
	Continue   string   `json:"continue"`
	Done       int      `json:"done"`
}

var errChanged = errors.New(
	"the CRD has changed during the migration, and storedVersions is left as it was: run it again")

// Run migrates. After an error, or if it is killed, the next run goes on where it stopped.
func Run(ctx context.Context, cluster *rest.Config, o Options) (*Result, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS, cluster.WarningHandlerWithContext = -1, answers{}
	crds, crdsErr := crdclient.NewForConfig(cluster)
	objects, objectsErr := dynamic.NewForConfig(cluster)
	meta, metaErr := metadata.NewForConfig(cluster)
	if err := errors.Join(crdsErr, objectsErr, metaErr); err != nil {
		return nil, err
	}
	m := &migration{
		Options: o, crds: crds.CustomResourceDefinitions(), objects: objects, metadata: meta,
		limiter: rate.NewLimiter(cmp.Or(rate.Limit(o.Rate), rate.Inf), 1),
	}
	if err := m.read(ctx); err != nil {
		return nil, err
	}
	result := &Result{
		CRD: o.CRD, DryRun: o.DryRun, Storage: m.crd.Storage().Name, StoredVersions: m.definition.Status.StoredVersions,
		Failures: []string{}, Retiring: []Retirement{},
	}
	if !o.DryRun {
		if err := m.migrate(ctx, result); err != nil {
			return nil, err
		}
	}
	left, err := survey.Take(ctx, meta, m.crd)
	if err != nil {
		return nil, err
	}
	if o.DryRun {
		result.Rewritten = left.All.Objects
	}
	var unshown, unchecked survey.Uses
	if slices.ContainsFunc(m.retiring, func(version string) bool { return left.Kept[version] != nil }) {
		unshown, unchecked, err = m.findUnshown(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, version := range m.retiring {
		r := Retirement{Version: version, Managers: left.Managers[version], Kept: left.Kept[version]}
		r.Unshown, r.Unchecked = unshown[version], unchecked[version]
		r.Removable = r.Managers == nil && r.Unshown == nil && r.Unchecked == nil &&
			!slices.Contains(result.StoredVersions, version)
		result.Retiring = append(result.Retiring, r)
	}
	return result, nil
}

func (m *migration) read(ctx context.Context) (err error) {
	m.definition, err = m.crds.Get(ctx, m.CRD, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the cluster has no CRD named %q; a CRD's name is PLURAL.GROUP", m.CRD)
	}
	if err != nil {
		return err
	}
	crd, problems := schemas.New(m.definition)
	m.crd = crd
	if crd == nil {
		return problems.Err()
	}
	m.resource, err = survey.Resource(crd)
	if err != nil {
		return err
	}
	if v := crd.Version(m.Through); m.Through != "" && (v == nil || !v.Served) {
		return fmt.Errorf("--through %s: %s doesn't serve that version", m.Through, crd.Name)
	}
	m.resource.Version = cmp.Or(m.Through, m.resource.Version)
	storage, versions := crd.Storage(), crd.OldestFirst()
	for i, v := range versions {
		byDefault := i < slices.Index(versions, storage) || slices.Contains(m.definition.Status.StoredVersions, v.Name)
		chosen := slices.Contains(m.Retire, v.Name) || m.Retire == nil && byDefault
		if chosen && v != storage && v.Name != m.resource.Version {
			m.retiring = append(m.retiring, v.Name)
		}
	}
	for _, name := range m.Retire {
		if !slices.Contains(m.retiring, name) {
			return fmt.Errorf("--retire %s: %s has %s, and stores %s",
				name, crd.Name, strings.Join(crd.VersionNames(), ", "), storage.Name)
		}
	}
	for _, name := range m.definition.Status.StoredVersions {
		c, old := m.definition.Spec.Conversion, crd.Version(name)
		if old != nil && (c == nil || c.Strategy == apiextensionsv1.NoneConverter) {
			if losses := schemas.Losses(old, storage); len(losses) > 0 {
				return fmt.Errorf("%s has no converter, so storing its %s objects as %s would lose data: %s. "+
					"Apply its Conversion first", crd.Name, name, storage.Name, losses[0])
			}
		}
	}
	return m.readRules(ctx)
}

// goes reports whether a version is being retired, or is gone already.
func (m *migration) goes(version string) bool {
	return slices.Contains(m.retiring, version) || m.crd.Version(version) == nil
}

func (m *migration) readRules(ctx context.Context) error {
	if m.Conversion == nil {
		conversions := schema.FromAPIVersionAndKind(v1alpha1.APIVersion, "").GroupVersion().WithResource("conversions")
		if object, err := m.objects.Resource(conversions).Get(ctx, m.CRD, metav1.GetOptions{}); err == nil {
			if err := json.Unmarshal([]byte(encode(object.Object)), &m.Conversion); err != nil {
				return fmt.Errorf("the cluster's Conversion: %w", err)
			}
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	if m.Conversion != nil {
		// What the rules take from other CRDs is in the record, as Ferry serves it.
		m.Conversion.Spec.Steps, _ = reuse.Inherit(m.Conversion.Spec.Steps, plans.CurrentSteps(m.definition))
		converter, problems := convert.Compile(m.crd, m.Conversion)
		m.converter = converter
		if converter == nil {
			return fmt.Errorf("the Conversion: %w", problems.Err())
		}
		m.keepingAll = config.KeepingAll(converter, m.Conversion, nil)
	}
	for _, version := range m.retiring {
		hasRules := m.converter != nil && m.converter.Reaches(version, m.resource.Version)
		if !hasRules && len(schemas.Differences(m.crd.Version(version), m.crd.Storage())) > 0 {
			m.Say("warning: with no rules for %s, its managers keep only the fields whose paths stay the same; "+
				"give the Conversion with -f", version)
		}
	}
	return nil
}

func (m *migration) migrate(ctx context.Context, result *Result) error {
	var at checkpoint
	err := json.Unmarshal([]byte(m.definition.Annotations[checkpointAnnotation]), &at)
	if err == nil && at.Generation == m.definition.Generation && at.Through == m.Through &&
		slices.Equal(at.Retiring, m.retiring) {
		m.Say("going on after %d objects", at.Done)
	} else {
		at = checkpoint{Generation: m.definition.Generation, Retiring: m.retiring, Through: m.Through}
		if err := m.settle(ctx); err != nil {
			return err
		}
	}
	if err := m.rewriteAll(ctx, at, result); err != nil || len(result.Failures) > 0 {
		return err
	}
	if err := retrying(ctx, retry.DefaultBackoff, apierrors.IsConflict, m.trim); err != nil {
		return err
	}
	result.StoredVersions = []string{result.Storage}
	return m.save(ctx, nil)
}

// settle waits until no API server can be storing an object in the version before.
func (m *migration) settle(ctx context.Context) error {
	changed := time.Time{}
	for _, entry := range m.definition.ManagedFields {
		if entry.Subresource == "" && entry.Manager != fieldManager && entry.Time != nil && entry.Time.After(changed) {
			changed = entry.Time.Time
		}
	}
	wait := min(m.Settle, m.Settle-time.Since(changed))
	if changed.IsZero() {
		wait = m.Settle
	}
	if wait <= 0 || len(m.definition.Status.StoredVersions) < 2 {
		return nil
	}
	m.Say("the CRD has just changed: waiting %s for the writes that began before that", wait.Round(time.Second))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// save keeps a checkpoint on the CRD, or with nil removes it. Unlike a change of its spec, that disturbs no watch.
func (m *migration) save(ctx context.Context, at *checkpoint) error {
	annotations := map[string]*string{checkpointAnnotation: nil}
	if at != nil {
		annotations[checkpointAnnotation] = new(encode(at))
	}
	patch := encode(map[string]map[string]map[string]*string{"metadata": {"annotations": annotations}})
	crd, err := m.metadata.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")).
		Patch(ctx, m.CRD, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil {
		return fmt.Errorf("noting the progress on the CRD: %w", err)
	}
	if at != nil && crd.Generation != at.Generation {
		return errChanged
	}
	return nil
}

func (m *migration) trim(ctx context.Context) error {
	current, err := m.crds.Get(ctx, m.CRD, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if current.UID != m.definition.UID || current.Generation != m.definition.Generation {
		return errChanged
	}
	current.Status.StoredVersions = []string{m.crd.Storage().Name}
	_, err = m.crds.UpdateStatus(ctx, current, metav1.UpdateOptions{FieldManager: fieldManager})
	return err
}
