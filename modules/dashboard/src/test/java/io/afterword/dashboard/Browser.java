package io.afterword.dashboard;

import static io.afterword.dashboard.Shop.soon;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.Arrays;
import java.util.List;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;

/** Headless Chromium from the PATH. Both programs are named, so Selenium downloads neither. */
final class Browser implements AutoCloseable {
  final ChromeDriver driver;

  Browser() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(find("chromium"))
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(find("chromedriver")).build(),
            options);
  }

  void open(Dashboard dashboard, String page) {
    driver.get("about:blank");
    driver.manage().window().setSize(new Dimension(1280, 900));
    errors();
    driver.get(dashboard.url() + page);
  }

  /** Waits until the element shows all of these texts. */
  void sees(String selector, String... texts) {
    soon()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(
            () ->
                assertThat(driver.findElement(By.cssSelector(selector)).getText()).contains(texts));
  }

  /** Clicks the first link or button with this text, in the dialog if one is open. */
  void click(String text) {
    String scope = count("dialog[open]") > 0 ? "//dialog" : "//*[self::main or self::header]";
    By target =
        By.xpath(scope + "//*[self::a or self::button][normalize-space(text())='" + text + "']");
    soon()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(() -> driver.findElement(target).click());
  }

  /** Types into whatever has the focus. */
  void type(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  int count(String selector) {
    return driver.findElements(By.cssSelector(selector)).size();
  }

  /** What the console has complained of since the last call. */
  List<String> errors() {
    return driver.manage().logs().get("browser").getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }

  private static File find(String program) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
        .map(folder -> new File(folder, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    program + " is missing: install chromium and chromium-driver"));
  }
}
