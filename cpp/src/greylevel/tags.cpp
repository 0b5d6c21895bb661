#include "greylevel/tags.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <string_view>
#include <unordered_map>

#include "greylevel/distributions.hpp"
#include "runtime/check.hpp"
#include "texgeo/grey_levels.hpp"

namespace texgeo {
namespace {

// In the order of TagFamily.
constexpr std::array<std::string_view, family_count> prefixes{"stat", "ih",  "cm",  "rlm",
                                                              "szm",  "dzm", "ngt", "ngl"};
constexpr std::string_view only_by_name = "cm_mcc";

template <class... Names>
std::vector<std::uint8_t> codes_of(Names... names) {
  return {static_cast<std::uint8_t>(names)...};
}

std::vector<Tag> list_tags() {
  std::vector<Tag> tags;
  // Without codes, the names have those from `first` on.
  const auto add = [&](TagFamily family, Formulas formulas, const std::string& names,
                       const std::vector<std::uint8_t>& codes, std::size_t first = 0) {
    std::istringstream words(names);
    std::size_t k = 0;
    for (std::string word; words >> word; ++k) {
      tags.push_back({std::string(prefixes[static_cast<std::size_t>(family)]) + "_" + word, family,
                      formulas, codes.empty() ? static_cast<std::uint8_t>(first + k) : codes[k]});
    }
  };
  using enum TagFamily;
  const auto stored = Formulas::stored, sizes = Formulas::sizes;
  const std::string location = "mean var skew kurt median min p10 p90 max";
  const std::string spread = "iqr range mad rmad medad cov qcod";
  add(intensities, stored, location + " " + spread + " energy rms", {}, statistic::mean);
  add(histogram, stored, location, {}, statistic::mean);
  add(histogram, stored, "mode", {}, statistic::mode);
  add(histogram, stored, spread, {}, statistic::interquartile_range);
  add(histogram, stored, "entropy uniformity max_grad max_grad_g min_grad min_grad_g", {},
      statistic::entropy);

  using H = Feature;
  using S = SymmetricFeature;
  const auto add_pairs = [&](const std::string& names, auto... features) {
    add(pairs, Formulas::pairs, names, codes_of(features...));
  };
  add_pairs("joint_max joint_avg joint_var joint_entr", S::joint_maximum, S::joint_average,
            H::variance, H::entropy);
  add_pairs("diff_avg diff_var diff_entr", H::dissimilarity, H::difference_variance,
            H::difference_entropy);
  add_pairs("sum_avg sum_var sum_entr", S::sum_average, H::sum_variance, H::sum_entropy);
  add_pairs("energy contrast dissimilarity", H::angular_second_moment, H::contrast,
            H::dissimilarity);
  add_pairs("inv_diff inv_diff_norm", S::inverse_difference, S::normalised_inverse_difference);
  add_pairs("inv_diff_mom inv_diff_mom_norm", H::homogeneity, S::normalised_homogeneity);
  add_pairs("inv_var corr auto_corr", S::inverse_variance, H::correlation, S::autocorrelation);
  add_pairs("clust_tend clust_shade clust_prom", H::sum_variance, S::cluster_shade,
            S::cluster_prominence);
  add_pairs("info_corr1 info_corr2 mcc", H::information_correlation_1, H::information_correlation_2,
            S::maximal_correlation);

  add(runs, sizes,
      "sre lre lgre hgre srlge srhge lrlge lrhge glnu glnu_norm rlnu rlnu_norm r_perc gl_var "
      "rl_var rl_entr",
      {});
  add(size_zones, sizes,
      "sze lze lgze hgze szlge szhge lzlge lzhge glnu glnu_norm zsnu zsnu_norm z_perc gl_var "
      "zs_var zs_entr",
      {});
  add(distance_zones, sizes,
      "sde lde lgze hgze sdlge sdhge ldlge ldhge glnu glnu_norm zdnu zdnu_norm z_perc gl_var "
      "zd_var zd_entr",
      {});
  add(tones, stored, "coarseness contrast busyness complexity strength", {}, tone::coarseness);
  add(dependences, sizes,
      "lde hde lgce hgce ldlge ldhge hdlge hdhge glnu glnu_norm dcnu dcnu_norm dc_perc gl_var "
      "dc_var dc_entr dc_energy",
      {});
  return tags;
}

// The tags that each name stands for: one, or a family.
struct Dictionary {
  Dictionary() {
    for (const Tag& tag : tags) {
      meanings[tag.name].push_back(&tag);
      if (tag.name == only_by_name) continue;
      meanings[prefixes[static_cast<std::size_t>(tag.family)]].push_back(&tag);
      standard.push_back(&tag);
    }
  }

  // Names the tags of the family that `name` starts with, or else the families.
  [[nodiscard]] std::string cure(std::string_view name) const {
    const auto family = meanings.find(name.substr(0, name.find('_')));
    if (family == meanings.end()) {
      return "give tags such as cm_contrast, or the families stat, ih, cm, rlm, szm, dzm, ngt, ngl";
    }
    std::string names;
    for (const Tag* tag : family->second) names += (names.empty() ? "" : ", ") + tag->name;
    return "that family has " + names;
  }

  std::vector<Tag> tags = list_tags();
  std::vector<const Tag*> standard;
  std::unordered_map<std::string_view, std::vector<const Tag*>> meanings;
};

}  // namespace

std::vector<const Tag*> find_tags(std::span<const std::string> names) {
  static const Dictionary dictionary;
  if (names.empty()) return dictionary.standard;
  std::vector<const Tag*> found;
  std::vector<bool> taken(dictionary.tags.size());
  for (const std::string& name : names) {
    const auto meaning = dictionary.meanings.find(name);
    if (meaning == dictionary.meanings.end()) {
      require(false, "features holds the unknown name '", name, "'; ", dictionary.cure(name));
    }
    for (const Tag* tag : meaning->second) {
      if (!taken[tag - dictionary.tags.data()]) found.push_back(tag);
      taken[tag - dictionary.tags.data()] = true;
    }
  }
  return found;
}

std::vector<std::string> grey_level_tags(std::span<const std::string> features) {
  std::vector<std::string> names;
  for (const Tag* tag : find_tags(features)) names.push_back(tag->name);
  return names;
}

}  // namespace texgeo
