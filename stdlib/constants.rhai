//! Physical constants in SI units: CODATA 2022, and the IAU's values of 2012 and 2015.

export const C = 299792458.0;             // The speed of light, m/s.
export const H = 6.62607015e-34;          // Planck's constant, J s.
export const HBAR = H / (2 * PI);         // The reduced Planck constant, J s.
export const K_B = 1.380649e-23;          // Boltzmann's constant, J/K.
export const N_A = 6.02214076e23;         // Avogadro's constant, 1/mol.
export const CHARGE = 1.602176634e-19;    // The elementary charge, C.
export const EV = CHARGE;                 // The electronvolt, J.
export const G = 6.67430e-11;             // Newton's constant, m³/(kg s²).
export const ALPHA = 7.2973525643e-3;     // The fine-structure constant.
export const M_E = 9.1093837139e-31;      // The electron's mass, kg.
export const M_P = 1.67262192595e-27;     // The proton's mass, kg.
export const SIGMA_SB = 2 * PI^5 * K_B^4 / (15 * H^3 * C^2);    // The Stefan-Boltzmann constant, W/(m² K⁴).
export const AU = 149597870700.0;         // The astronomical unit, m.
export const PARSEC = 648000 / PI * AU;   // The parsec, m.
export const MPC = 1e6 * PARSEC;          // The megaparsec, m.
export const YEAR = 31557600.0;           // The Julian year, s.
export const GM_SUN = 1.3271244e20;       // The Sun's nominal mass times G, m³/s².
export const M_SUN = GM_SUN / G;          // The Sun's mass, kg.
export const T_SUN = GM_SUN / C^3;        // The Sun's mass as a time, s.
