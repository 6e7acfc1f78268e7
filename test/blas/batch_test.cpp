#include <deque>

#include "blas/placed.h"
#include "blas/suite.h"
#include "support/product.h"

#include "support/cmocka.h"

namespace {

using support::Interface;
using support::Product;
using support::Random;

// How the C signatures spell T.
template <class T>
using Element = std::conditional_t<support::kComplex<T>, void, T>;

CBLAS_LAYOUT layout_of(Interface interface) {
  return interface == Interface::row_major ? CblasRowMajor : CblasColMajor;
}

template <class T>
Product<T> random_model(Interface interface, Random& random) {
  Product<T> model = support::random_product<T>(random, 50);
  model.interface = interface;
  if (random.between(0, 5) == 0) model.alpha = 0;
  return model;
}

// On the CPU, few products run one by one, and many are shared among threads.
int random_count(Random& random) { return random.one_of({0, 1, 3, suite::on_gpu() ? 19 : 150}); }

std::array<suite::Memory, 3> random_memories(Random& random) {
  using enum suite::Memory;
  if (!suite::anywhere()) return {};
  const auto input = [&] { return random.one_of({pageable, pinned, promised, managed, device}); };
  return {input(), input(), random.one_of({pageable, pinned, managed, device})};
}

template <class T>
void groups_of_products(Interface interface, Random& random) {
  constexpr int kGroups = 4;
  std::vector<Product<T>> before;
  std::array<CBLAS_TRANSPOSE, kGroups> transa{}, transb{};
  std::array<int, kGroups> m{}, n{}, k{}, lda{}, ldb{}, ldc{}, sizes{};
  std::array<T, kGroups> alpha{}, beta{};
  std::string letters_a, letters_b;
  for (int g = 0; g < kGroups; ++g) {
    Product<T> model = random_model<T>(interface, random);
    sizes[g] = random_count(random);
    for (int i = 0; i < sizes[g]; ++i) before.push_back(model.randomise(random, g));
    model.randomise(random, g);
    std::tie(transa[g], transb[g], alpha[g], beta[g]) = std::tie(model.transa, model.transb, model.alpha, model.beta);
    std::tie(m[g], n[g], k[g]) = std::tie(model.shape.m, model.shape.n, model.shape.k);
    std::tie(lda[g], ldb[g], ldc[g]) = std::tie(model.a.ld, model.b.ld, model.c.ld);
    letters_a += *support::letter_of(model.transa);
    letters_b += *support::letter_of(model.transb);
  }
  std::vector<Product<T>> after = before;
  std::vector<const Element<T>*> a, b;
  std::vector<Element<T>*> c;
  std::deque<suite::Placed> placed;
  const std::array memories = random_memories(random);
  for (Product<T>& product : after) {
    a.push_back(placed.emplace_back(product.a.data, memories[0]).template data<T>());
    b.push_back(placed.emplace_back(product.b.data, memories[1]).template data<T>());
    c.push_back(placed.emplace_back(product.c.data, memories[2]).template data<T>());
  }
  if (interface == Interface::fortran) {
    FORTRAN(gemm_batch)
    (letters_a.data(), letters_b.data(), m.data(), n.data(), k.data(), alpha.data(), a.data(), lda.data(), b.data(),
     ldb.data(), beta.data(), c.data(), ldc.data(), &kGroups, sizes.data());
  } else {
    CBLAS(gemm_batch)
    (layout_of(interface), transa.data(), transb.data(), m.data(), n.data(), k.data(), alpha.data(), a.data(),
     lda.data(), b.data(), ldb.data(), beta.data(), c.data(), ldc.data(), kGroups, sizes.data());
  }
  for (const suite::Placed& array : placed) array.fetch();
  for (std::size_t i = 0; i < before.size(); ++i) assert_string_equal(before[i].difference(after[i].c).c_str(), "");
}

// All the products share one B.
template <class T>
void strided_products(Interface interface, Random& random) {
  Product<T> p = random_model<T>(interface, random).randomise(random, 1);
  support::Stored<T> b = p.b;
  const int count = random_count(random);
  std::vector<Product<T>> before;
  std::vector<T> a, c;
  // With no products there must still be something to allocate.
  if (count == 0) a = c = b.data;
  for (int i = 0; i < count; ++i) {
    p.randomise(random, 1).b = b;
    before.push_back(p);
    a.insert(a.end(), p.a.data.begin(), p.a.data.end());
    c.insert(c.end(), p.c.data.begin(), p.c.data.end());
  }
  const auto stridea = static_cast<int>(p.a.data.size());
  const int strideb = 0;
  const auto stridec = static_cast<int>(p.c.data.size());
  const auto& [m, n, k] = p.shape;
  const std::array memories = random_memories(random);
  const suite::Placed all_a(a, memories[0]), one_b(b.data, memories[1]), all_c(c, memories[2]);
  const std::uint64_t gpu_calls = gpublas_counter(GPUBLAS_GPU_CALLS);
  if (interface == Interface::fortran) {
    FORTRAN(gemm_batch_strided)
    (support::letter_of(p.transa), support::letter_of(p.transb), &m, &n, &k, &p.alpha, all_a.data<T>(), &p.a.ld,
     &stridea, one_b.data<T>(), &b.ld, &strideb, &p.beta, all_c.data<T>(), &p.c.ld, &stridec, &count);
  } else {
    CBLAS(gemm_batch_strided)
    (layout_of(interface), p.transa, p.transb, m, n, k, support::cblas_scalar(p.alpha), all_a.data<T>(), p.a.ld,
     stridea, one_b.data<T>(), b.ld, strideb, support::cblas_scalar(p.beta), all_c.data<T>(), p.c.ld, stridec, count);
  }
  all_c.fetch();
  assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS) - gpu_calls, suite::on_gpu() && p.alpha != T(0) ? count : 0);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    std::copy_n(c.begin() + i * stridec, stridec, p.c.data.begin());
    assert_string_equal(before[i].difference(p.c).c_str(), "");
  }
}

template <class T>
void batches_match_single_products() {
  Random random(1);
  for (int i = 0; i < 12; ++i) {
    groups_of_products<T>(static_cast<Interface>(i % 3), random);
    strided_products<T>(static_cast<Interface>(i % 3), random);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {TEST_EACH_PRECISION(batches_match_single_products), TEST(suite::the_executor_ran)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
