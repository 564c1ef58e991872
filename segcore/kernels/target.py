"""The processor that numba is compiling for: this one, or NUMBA_CPU_NAME and NUMBA_CPU_FEATURES."""

from dataclasses import dataclass

from numba.core.registry import cpu_target


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str

    @property
    def rounding_multiply(self) -> tuple[str, int] | None:
        """LLVM's name for the Q15 multiply instruction, and how many lanes it takes."""
        features = self.features.split(",")
        if self.triple.startswith("aarch64"):
            return "llvm.aarch64.neon.sqrdmulh.v8i16", 8
        if "+avx2" in features:
            return "llvm.x86.avx2.pmul.hr.sw", 16
        if {"+ssse3", "+sse4.1", "+sse4.2", "+avx"}.intersection(features):
            return "llvm.x86.ssse3.pmul.hr.sw.128", 8
        return None


TARGET = Target(*cpu_target.target_context.codegen().magic_tuple())
