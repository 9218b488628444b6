#include "ops/graph/forest.h"

enum { NONE = -1 };

/* Of the pixels of some regions. */
typedef struct {
    double area, colors[FV_MAX_SLIC_FEATURES];
} Sums;

typedef struct {
    Sums own, below; /* the second takes in all of its subtree */
    int parent, root;
    int degree, neighbors; /* while it is rooted: how many are left, and their numbers XORed */
    int number;
} Node;

struct FvForest {
    int size;
    int *order; /* each node before its parent */
    Node nodes[];
};

/* Peels off leaves. The one neighbor that a leaf has left is its parent. */
static void find_parents(FvForest *forest)
{
    Node *nodes = forest->nodes;
    int count = 0;
    for (int first = 0; first < forest->size; first++) {
        for (int v = first; v != NONE && nodes[v].degree >= 0 && nodes[v].degree <= 1;) {
            int parent = nodes[v].parent = nodes[v].degree ? nodes[v].neighbors : NONE;
            nodes[v].degree = NONE;
            forest->order[count++] = v;
            if (parent != NONE) {
                nodes[parent].degree--;
                nodes[parent].neighbors ^= v;
            }
            v = parent;
        }
    }
}

static void add_edges(FvForest *forest, const double *from, const double *to, int count)
{
    for (int i = 0; i < count; i++) {
        Node *one = &forest->nodes[(int)from[i]], *other = &forest->nodes[(int)to[i]];
        one->degree++;
        one->neighbors ^= (int)to[i];
        other->degree++;
        other->neighbors ^= (int)from[i];
    }
}

FvForest *fv_forest_fetch(FvExec *x, const FvGraphResult *tree, FvImage areas, FvImage colors)
{
    int size = areas.width, edges = tree->tree_from.width;
    FvForest *forest = fv_host_scratch(x, sizeof *forest + size * sizeof(Node));
    int *order = fv_host_scratch(x, size * sizeof *order);
    const double *area = fv_read(x, areas), *means = fv_read(x, colors);
    const double *from = edges ? fv_read(x, tree->tree_from) : NULL;
    const double *to = edges ? fv_read(x, tree->tree_to) : NULL;
    if (!fv_is_live(x))
        return NULL;
    forest->size = size;
    forest->order = order;
    for (int v = 0; v < size; v++) {
        forest->nodes[v].own.area = area[v];
        for (int c = 0; c < colors.channels && area[v] > 0; c++)
            forest->nodes[v].own.colors[c] = means[c * size + v] * area[v];
    }
    add_edges(forest, from, to, edges);
    find_parents(forest);
    return forest;
}

/* Sets each node's `below` and `root`, and returns how many trees have pixels. */
static int sum_trees(FvForest *forest)
{
    Node *nodes = forest->nodes;
    int trees = 0;
    for (int i = forest->size - 1; i >= 0; i--) {
        Node *node = &nodes[forest->order[i]];
        node->below = node->own;
        node->root = node->parent == NONE ? forest->order[i] : nodes[node->parent].root;
        trees += node->parent == NONE && node->own.area > 0;
    }
    for (int i = 0; i < forest->size; i++) {
        const Node *node = &nodes[forest->order[i]];
        if (node->parent == NONE)
            continue;
        nodes[node->parent].below.area += node->below.area;
        for (int c = 0; c < FV_MAX_SLIC_FEATURES; c++)
            nodes[node->parent].below.colors[c] += node->below.colors[c];
    }
    return trees;
}

/* By how much the sum of squared errors falls once a part has a mean of its own. */
static double gain_of_parting(const Sums *part, const Sums *whole)
{
    double squares = 0;
    for (int c = 0; c < FV_MAX_SLIC_FEATURES; c++) {
        double excess = part->colors[c] * whole->area - whole->colors[c] * part->area;
        squares += excess * excess;
    }
    return squares / (part->area * (whole->area - part->area) * whole->area);
}

void fv_forest_cut(FvExec *x, FvForest *forest, int count)
{
    for (int trees;
         (trees = sum_trees(forest)) < count && fv_checkpoint(x, (double)trees / count);) {
        Node *best = NULL;
        double greatest = -1;
        for (Node *node = forest->nodes; node < forest->nodes + forest->size; node++) {
            double gain = node->parent == NONE
                              ? -1
                              : gain_of_parting(&node->below, &forest->nodes[node->root].below);
            if (gain > greatest) {
                greatest = gain;
                best = node;
            }
        }
        if (!best)
            return;
        best->parent = NONE;
    }
}

int fv_forest_number(FvForest *forest, float *numbers)
{
    int count = 0;
    sum_trees(forest);
    for (int v = 0; v < forest->size; v++) {
        Node *root = &forest->nodes[forest->nodes[v].root];
        if (!root->number && root->own.area > 0)
            root->number = ++count;
        numbers[v] = (float)(root->number - 1);
    }
    return count;
}
