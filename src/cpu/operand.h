// An operand of a matrix product, and its packing.
#pragma once

#include <optional>

#include "core/call.h"
#include "cpu/kernels.h"

namespace gpublas::cpu {

template <class T>
class Operand {
 public:
  // op(matrix) as the left or the right factor.
  Operand(const Matrix& matrix, Op op, Side side)
      : stored_{reinterpret_cast<const T*>(matrix.data), 1, matrix.ld, conjugates(op)} {
    if (transposes(op) == (side == Side::left)) std::swap(stored_.line_stride, stored_.term_stride);
  }

  // A matrix of which one triangle stands for both.
  Operand(const Matrix& matrix, Uplo uplo, bool hermitian, Side side) : Operand(matrix, Op::none, side) {
    mirror_ = {(uplo == Uplo::lower) == (side == Side::left), hermitian};
  }

  [[nodiscard]] T at(Index line, Index term) const {
    const bool mirrored = mirror_ && (mirror_->early_terms_stored ? term > line : term < line);
    const Lines<T> source = from(line, term, mirrored);
    return line == term && mirror_ && mirror_->hermitian ? std::real(*source.data)
                                                         : conjugate_if(source.conjugate, *source.data);
  }

  void pack(const Packer<T>& packer, Range lines, Range terms, T* panels, Index panel_stride) const {
    if (!mirror_)
      return packer.pack(from(lines.begin, terms.begin, false), lines.size(), terms.size(), panels, panel_stride);
    const auto pack_part = [&](Range own_lines, Range own_terms, bool early) {
      if (own_terms.size() == 0) return;
      T* target = panels + (own_lines.begin - lines.begin) / packer.width * panel_stride +
                  (own_terms.begin - terms.begin) * packer.width;
      packer.pack(from(own_lines.begin, own_terms.begin, early != mirror_->early_terms_stored), own_lines.size(),
                  own_terms.size(), target, panel_stride);
    };
    const Range crossed = lines.within(terms);
    pack_part(lines, {terms.begin, crossed.begin}, true);
    pack_part(lines, {crossed.end, terms.end}, false);
    if (crossed.size() == 0) return;
    T* panel = panels;
    for_each_step(lines, packer.width, [&](Range own) {
      const Range diagonal = own.within(crossed);
      pack_part(own, {crossed.begin, diagonal.begin}, true);
      pack_part(own, {diagonal.end, crossed.end}, false);
      for (Index term = diagonal.begin; term < diagonal.end; ++term) {
        T* target = panel + (term - terms.begin) * packer.width;
        for (Index i = 0; i < packer.width; ++i) target[i] = at(std::min(own.begin + i, own.end - 1), term);
      }
      panel += panel_stride;
    });
  }

 private:
  struct Mirror {
    bool early_terms_stored;  // those with term <= line
    bool hermitian;
  };

  [[nodiscard]] Lines<T> from(Index line, Index term, bool mirrored) const {
    Lines<T> lines = stored_;
    if (mirrored) {
      std::swap(lines.line_stride, lines.term_stride);
      lines.conjugate = mirror_ && mirror_->hermitian;
    }
    lines.data += line * lines.line_stride + term * lines.term_stride;
    return lines;
  }

  Lines<T> stored_;
  std::optional<Mirror> mirror_;
};

}  // namespace gpublas::cpu
