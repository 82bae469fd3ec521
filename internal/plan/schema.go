package plan

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/capdock/capdock/internal/management/kinds"
)

// definition returns the schema of each version of a kind. Most are never needed, so each is prepared at its first use.
type definition func() (map[string]func() (*versionSchema, error), error)

var crdName = regexp.MustCompile(`(?m)^  name: (\S+\.x-k8s\.io)$`)

// definitions returns them by their CRDs' names.
var definitions = sync.OnceValues(func() (map[string]definition, error) {
	manifests, err := kinds.Manifests()
	all := map[string]definition{}
	for document := range bytes.SplitSeq(manifests, []byte("\n---\n")) {
		const headBytes = 400
		if name := crdName.FindSubmatch(document[:min(len(document), headBytes)]); name != nil {
			all[string(name[1])] = sync.OnceValues(func() (map[string]func() (*versionSchema, error), error) { return parseDefinition(document) })
		}
	}
	return all, err
})

func parseDefinition(document []byte) (map[string]func() (*versionSchema, error), error) {
	var crd apiextensionsv1.CustomResourceDefinition
	err := yaml.Unmarshal(document, &crd)
	versions := map[string]func() (*versionSchema, error){}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			versions[version.Name] = sync.OnceValues(func() (*versionSchema, error) { return newSchema(version.Schema.OpenAPIV3Schema) })
		}
	}
	return versions, err
}

// versionSchema treats an object as the API server does, with the API server's own code.
type versionSchema struct {
	structure *structural.Structural
	values    validation.SchemaValidator
	rules     *cel.Validator
}

func newSchema(published *apiextensionsv1.JSONSchemaProps) (s *versionSchema, err error) {
	s, internal := &versionSchema{}, &apiextensions.JSONSchemaProps{}
	delete(published.Properties, "status")
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published, internal, nil); err != nil {
		return nil, err
	}
	if s.structure, err = structural.NewStructural(internal); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structure, true, celconfig.PerCallLimit)
	s.values, _, err = validation.NewSchemaValidator(internal)
	return s, err
}

const unknownField = "there is no such field"

// complete fills in defaults, and takes out the fields that it returns as unknown.
func (s *versionSchema) complete(object *unstructured.Unstructured) (errs field.ErrorList) {
	delete(object.Object, "status")
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		errs = append(errs, field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, fmt.Sprint(err)))
	}
	for _, path := range append(unknown, pruning.PruneWithOptions(object.Object, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...) {
		errs = append(errs, &field.Error{Type: field.ErrorTypeForbidden, Field: path, Detail: unknownField})
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structure)
	defaulting.Default(object.Object, s.structure)
	return errs
}

func (s *versionSchema) validate(ctx context.Context, object *unstructured.Unstructured) field.ErrorList {
	errs := metavalidation.ValidateObjectMetaAccessor(object, true, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	errs = append(errs, validation.ValidateCustomResource(nil, object.Object, s.values)...)
	if errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structure, object.Object)...); len(errs) > 0 {
		return errs
	}
	errs, _ = s.rules.Validate(ctx, nil, s.structure, object.Object, nil, celconfig.RuntimeCELCostBudget)
	return errs
}
