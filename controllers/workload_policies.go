package controllers

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capdock/capdock/internal/netpolicy"
)

// policyCaches holds the Pods and Namespaces of each cluster that has a NetworkPolicy. They are not in the
// ClusterCache, which would hold every cluster's Pods for as long as it is connected.
type policyCaches struct {
	ctx context.Context
	// byCluster maps a DockerCluster's key to its *policyCache. Only that object's reconcile uses an entry.
	byCluster sync.Map
}

type policyCache struct {
	informers.SharedInformerFactory
	config *rest.Config
	cancel context.CancelFunc
}

func (c *policyCaches) stop(key client.ObjectKey) {
	if cache, found := c.byCluster.LoadAndDelete(key); found {
		cache.(*policyCache).cancel()
	}
}

// get starts the cluster's cache if necessary. enqueue is called when a field changes that the rules depend on.
func (c *policyCaches) get(key client.ObjectKey, config *rest.Config, enqueue func(context.Context)) (*policyCache, error) {
	if cache, found := c.byCluster.Load(key); found && cache.(*policyCache).config == config {
		return cache.(*policyCache), nil
	}
	c.stop(key)
	// The timeout of the ClusterCache's requests would end each watch.
	watchConfig := rest.CopyConfig(config)
	watchConfig.Timeout = 0
	clientset, err := kubernetes.NewForConfig(watchConfig)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.ctx)
	cache := &policyCache{informers.NewSharedInformerFactoryWithOptions(clientset, 0, informers.WithTransform(trimPod)), config, cancel}
	c.byCluster.Store(key, cache)
	for _, informer := range []toolscache.SharedIndexInformer{cache.Core().V1().Pods().Informer(), cache.Core().V1().Namespaces().Informer()} {
		if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { enqueue(ctx) },
			DeleteFunc: func(any) { enqueue(ctx) },
			UpdateFunc: func(old, updated any) {
				if !equality.Semantic.DeepEqual(old, updated) {
					enqueue(ctx)
				}
			},
		}); err != nil {
			c.stop(key)
			return nil, err
		}
	}
	cache.Start(ctx.Done())
	return cache, nil
}

func trimPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		return netpolicy.TrimPod(pod), nil
	}
	return object, nil
}

// readPolicyState returns what the cluster's NetworkPolicy rules are compiled from. key is the DockerCluster's.
func (r *workloadReconciler) readPolicyState(ctx context.Context, key client.ObjectKey, cluster *clusterv1.Cluster) (*netpolicy.State, error) {
	clusterKey := client.ObjectKeyFromObject(cluster)
	workload, err := r.watchWorkload(ctx, clusterKey, r.controller, key,
		clustercache.WatcherOptions{Name: "capdock-network-policies", Kind: &networkingv1.NetworkPolicy{}})
	if err != nil {
		return nil, err
	}
	var policies networkingv1.NetworkPolicyList
	if err := workload.List(ctx, &policies); err != nil {
		return nil, err
	}
	if len(policies.Items) == 0 {
		r.policyCaches.stop(key)
		return &netpolicy.State{}, nil
	}

	config, err := r.Workloads.GetRESTConfig(ctx, clusterKey)
	if err != nil {
		return nil, err
	}
	cache, err := r.policyCaches.get(key, config, func(ctx context.Context) { r.waker.wake(ctx, key) })
	if err != nil {
		return nil, err
	}
	podInformer, namespaceInformer := cache.Core().V1().Pods(), cache.Core().V1().Namespaces()
	if !podInformer.Informer().HasSynced() || !namespaceInformer.Informer().HasSynced() {
		return nil, waiting("ListingPods", "Listing the cluster's Pods to enforce its NetworkPolicies").retry(100 * time.Millisecond)
	}
	pods, err := podInformer.Lister().List(labels.Everything())
	if err != nil {
		return nil, err
	}
	namespaces, err := namespaceInformer.Lister().List(labels.Everything())
	if err != nil {
		return nil, err
	}
	return netpolicy.NewState(policies.Items, pods, namespaces)
}
