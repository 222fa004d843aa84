# Writes results.json: what vegan gives for the example data. Run it from the project's root:
#   Rscript tests/vegan/write_results.R
library(vegan)
set.seed(1)
counts <- read.csv("examples/data/counts.csv", row.names = 1)
sites <- read.csv("examples/data/sites.csv", row.names = 1)[rownames(counts), ]
bray <- vegdist(counts, "bray")
pcoa <- wcmdscale(bray, eig = TRUE)
map <- pcoa$points[, 1:2]
from_first_site <- function(d) as.matrix(d)[1, 2:9]
adonis <- function(by) {
  table <- adonis2(bray ~ soil + pH + moisture, sites, by = by, permutations = 9)
  list(df = table$Df, ss = table$SumOfSqs, f = table$F[1:3])
}
# With a Condition, vegan permutes residuals as mdskit does. Its adonis2 permutes raw samples.
after_others <- function(formula) anova(dbrda(formula, sites), permutations = 9999)$`Pr(>F)`[1]
dispersion <- function(type, adjust = FALSE) {
  fit <- betadisper(bray, sites$soil, type, bias.adjust = adjust)
  list(f = anova(fit)$F[1], group_means = tapply(fit$distances, sites$soil, mean))
}
mantel_test <- function(method) {
  test <- mantel(bray, dist(sites$moisture), method, permutations = 9999)
  list(r = test$statistic, p = test$signif)
}
fitted <- envfit(map, sites[c("pH", "moisture", "soil")], permutations = 0)
model <- dbrda(bray ~ soil + moisture + Condition(pH), sites)
turned <- procrustes(map, wcmdscale(vegdist(counts, "hellinger"), k = 2), symmetric = TRUE)

results <- list(
  vegan = as.character(packageVersion("vegan")),
  distances = list(
    braycurtis = from_first_site(bray),
    jaccard = from_first_site(vegdist(counts, "jaccard", binary = TRUE)),
    ruzicka = from_first_site(vegdist(counts, "jaccard")),
    `canberra-mean` = from_first_site(vegdist(counts, "canberra")),
    hellinger = from_first_site(vegdist(counts, "hellinger")),
    chord = from_first_site(vegdist(counts, "chord")),
    gower = from_first_site(vegdist(counts, "gower"))
  ),
  wisconsin = from_first_site(vegdist(wisconsin(counts), "bray")),
  eigenvalues = list(
    none = pcoa$eig[1:5],
    lingoes = wcmdscale(bray, eig = TRUE, add = "lingoes")$eig[1:5],
    cailliez = wcmdscale(bray, eig = TRUE, add = "cailliez")$eig[1:5]
  ),
  nmds_stress = metaMDS(bray, try = 100, trymax = 100, trace = 0)$stress,
  adonis2 = list(terms = adonis("terms"), margin = adonis("margin")),
  betadisper = list(centroid = dispersion("centroid"), median = dispersion("median")),
  adjusted_betadisper = dispersion("centroid", TRUE),
  mantel = list(pearson = mantel_test("pearson"), spearman = mantel_test("spearman")),
  envfit = list(r2 = c(fitted$vectors$r, fitted$factors$r), pH = fitted$vectors$arrows["pH", ]),
  procrustes = turned$ss,
  freedman_lane = list(
    soil = after_others(bray ~ soil + Condition(pH + moisture)),
    pH = after_others(bray ~ pH + Condition(soil + moisture)),
    `soil:pH` = after_others(bray ~ soil:pH + Condition(soil + pH + moisture))
  ),
  dbrda = list(
    eigenvalues = model$CCA$eig[1:3],
    residual_eigenvalue = unname(model$CA$eig[1]),
    r2 = unlist(RsquareAdj(model)),
    sites = model$CCA$wa[1:5, 1] * sqrt(model$CCA$eig[1]),
    arrow = model$CCA$biplot["moisture", 1:2]
  ),
  varpart = varpart(bray, ~soil, ~pH, ~moisture, data = sites)$part$indfract$Adj.R.square,
  anosim = anosim(bray, sites$soil, permutations = 0)$statistic,
  partial_mantel = mantel.partial(bray, dist(sites$pH), dist(sites$moisture), "spearman", 0)$statistic
)
as_json <- function(x, indent = "") {
  if (is.list(x)) {
    inner <- paste0(indent, "  ")
    entries <- sprintf('%s"%s": %s', inner, names(x), sapply(x, as_json, inner))
    return(sprintf("{\n%s\n%s}", paste(entries, collapse = ",\n"), indent))
  }
  values <- if (is.character(x)) sprintf('"%s"', x) else sprintf("%.12g", x)
  if (length(x) == 1) values else sprintf("[%s]", paste(values, collapse = ", "))
}
writeLines(as_json(results), "tests/vegan/results.json")
